#include "case.h"

CASE(insertion_sort) {
    I16 *items = (I16 *)p;
    int count = n / 4, moves = 0;
    for (int i = 1; i < count; i++) {
        int16_t item = items[i];
        int at = i;
        for (; at > 0 && items[at - 1] > item; at--, moves++) items[at] = items[at - 1];
        items[at] = item;
    }
    return moves;
}

static void sort_range(I32 *items, int low, int high) {
    if (low >= high) return;
    int32_t pivot = items[low + (high - low) / 2];
    int i = low, j = high;
    while (i <= j) {
        while (items[i] < pivot) i++;
        while (items[j] > pivot) j--;
        if (i > j) break;
        int32_t held = items[i];
        items[i++] = items[j];
        items[j--] = held;
    }
    sort_range(items, low, j);
    sort_range(items, i, high);
}

CASE(quick_sort) {
    sort_range((I32 *)p, 0, n / 4);
    return ((U32 *)p)[n / 8];
}

static void sift(uint8_t *heap, size_t root, size_t count) {
    for (size_t child; (child = 2 * root + 1) < count; root = child) {
        if (child + 1 < count && heap[child] < heap[child + 1]) child++;
        if (heap[root] >= heap[child]) return;
        uint8_t held = heap[root];
        heap[root] = heap[child];
        heap[child] = held;
    }
}

CASE(heap_sort) {
    n = n / 3 + 1;
    for (size_t i = n / 2; i-- > 0;) sift(p, i, n);
    while (--n) {
        uint8_t top = p[0];
        p[0] = p[n];
        p[n] = top;
        sift(p, 0, n);
    }
    return p[0];
}

CASE(counting_sort) {
    uint16_t counts[32] = {0};
    for (uint32_t i = 0; i < n; i++) counts[p[i] >> 3]++;
    for (int value = 0; value < 32; value++) {
        for (int i = 0; i < counts[value]; i++) *p++ = value;
    }
    return counts[a & 31];
}

CASE(binary_search) {
    static const int16_t sorted[] = {-30000, -512, -129, -3,  0,    1,    7,
                                     15,     127,  128,  255, 4096, 32767};
    int low = 0, high = sizeof sorted / sizeof *sorted - 1;
    while (low <= high) {
        int middle = (low + high) / 2;
        if (sorted[middle] == (int16_t)a) return middle;
        if (sorted[middle] < (int16_t)a) {
            low = middle + 1;
        } else {
            high = middle - 1;
        }
    }
    return ~low;
}

typedef struct Node {
    struct Node *left, *right;
    uint8_t key;
} Node;

static uint32_t weigh(const Node *node, uint32_t depth) {
    if (!node) return 0;
    return weigh(node->left, depth + 1) * 3 + node->key * depth + weigh(node->right, depth + 1);
}

CASE(search_tree) {
    Node nodes[20], *root = NULL;
    for (uint32_t i = 0; i < n % 20; i++) {
        Node **link = &root;
        while (*link) link = p[i] < (*link)->key ? &(*link)->left : &(*link)->right;
        nodes[i] = (Node){NULL, NULL, p[i]};
        *link = &nodes[i];
    }
    return weigh(root, 1);
}

CASE(open_addressing) {
    static struct {
        uint32_t key;
        uint16_t hits;
        uint8_t is_used;
    } slots[37];
    uint32_t probes = 0;
    for (int i = 0; i < 37; i++) slots[i].is_used = 0;
    for (uint32_t i = 0; i < n % 30; i++) {
        uint32_t key = p[i] * a, at = key % 37;
        for (; slots[at].is_used && slots[at].key != key; probes++) at = at == 36 ? 0 : at + 1;
        slots[at].key = key;
        slots[at].is_used = 1;
        p[i] = slots[at].hits++;
    }
    return probes;
}

CASE(edit_distance) {
    uint8_t cost[13][11];
    uint32_t rows = n % 13, columns = a % 11;
    for (uint32_t i = 0; i <= rows; i++) {
        for (uint32_t j = 0; j <= columns; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            int best = cost[i - 1][j - 1] + (p[i] != p[j + 3]);
            if (cost[i - 1][j] + 1 < best) best = cost[i - 1][j] + 1;
            if (cost[i][j - 1] + 1 < best) best = cost[i][j - 1] + 1;
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}
