#include "case.h"

CASE(parse_decimal) {
    uint32_t at = 0, value = 0;
    while (at < n && (p[at] == ' ' || p[at] == '\n')) at++;
    int is_negative = at < n && p[at] == '-';
    if (at < n && (p[at] == '-' || p[at] == '+')) at++;
    for (; at < n && p[at] >= '0' && p[at] <= '9'; at++) {
        uint32_t digit = p[at] - '0';
        if (value > (0x7fffffff - digit) / 10) return a;
        value = value * 10 + digit;
    }
    return is_negative ? -value : value;
}

static int hex_value(uint8_t c) {
    if (c >= '0' && c <= '9') return c - '0';
    if (c >= 'a' && c <= 'f') return c - 'a' + 10;
    if (c >= 'A' && c <= 'F') return c - 'A' + 10;
    return -1;
}

CASE(decode_url) {
    uint8_t *out = p;
    for (uint32_t i = 0; i < n; i++) {
        int high, low;
        if (p[i] == '%' && i + 2 < n && (high = hex_value(p[i + 1])) >= 0 &&
            (low = hex_value(p[i + 2])) >= 0) {
            *out++ = high << 4 | low;
            i += 2;
        } else {
            *out++ = p[i] == '+' ? ' ' : p[i];
        }
    }
    return out - p;
}

CASE(split_csv) {
    enum { FIELD_START, PLAIN, QUOTED, QUOTE_SEEN } state = FIELD_START;
    uint32_t fields = 0, rows = 0, errors = 0;
    for (uint32_t i = 0; i < n; i++) {
        uint8_t c = p[i];
        if (state == QUOTED) {
            if (c == '"') state = QUOTE_SEEN;
        } else if (c == ',' || c == '\n') {
            fields++;
            rows += c == '\n';
            p[i] = 0;
            state = FIELD_START;
        } else if (c == '"' && state != PLAIN) {
            state = QUOTED;
        } else {
            if (state == QUOTE_SEEN) errors++;
            state = PLAIN;
        }
    }
    return fields | rows << 8 | errors << 16 | state << 24;
}

CASE(count_utf8) {
    uint32_t sum = 0;
    for (const uint8_t *end = p + n; p < end;) {
        uint32_t point = *p++;
        int more = point < 0x80 ? 0 : point < 0xc2 ? -1 : point < 0xe0 ? 1 : point < 0xf0 ? 2 : 3;
        if (more > 0) point &= 0x3f >> more;
        for (; more > 0 && p < end && (*p & 0xc0) == 0x80; more--) point = point << 6 | (*p++ & 63);
        if (more || (point >= 0xd800 && point < 0xe000)) point = 0xfffd;
        sum = sum * 3 + point;
    }
    return sum;
}

typedef struct {
    const uint8_t *at, *end;
    int depth;
} Cursor;

static uint32_t read_sum(Cursor *cursor);

static int take(Cursor *cursor, int wanted) {
    if (cursor->at == cursor->end || *cursor->at != wanted) return 0;
    cursor->at++;
    return 1;
}

static uint32_t read_factor(Cursor *cursor) {
    uint32_t value = 0;
    if (take(cursor, '-')) return -read_factor(cursor);
    if (cursor->depth < 8 && take(cursor, '(')) {
        cursor->depth++;
        value = read_sum(cursor);
        cursor->depth -= take(cursor, ')');
        return value;
    }
    while (cursor->at < cursor->end && *cursor->at - 48u < 10)
        value = value * 10 + *cursor->at++ - '0';
    return value;
}

static uint32_t read_sum(Cursor *cursor) {
    uint32_t sum = 0, term = read_factor(cursor);
    for (;;) {
        if (take(cursor, '*')) {
            term *= read_factor(cursor);
        } else if (take(cursor, '/')) {
            term /= read_factor(cursor) | 1;
        } else if (take(cursor, '+')) {
            sum += term;
            term = read_factor(cursor);
        } else {
            return sum + term;
        }
    }
}

CASE(calculate) {
    Cursor cursor = {p, p + n, 0};
    uint32_t total = a;
    for (; cursor.at < cursor.end; cursor.at++) total = total * 7 + read_sum(&cursor);
    return total + cursor.depth;
}

CASE(read_varints) {
    int64_t total = (int32_t)a;
    for (uint32_t at = 0; at < n;) {
        uint64_t value = 0;
        unsigned shift = 0;
        do {
            value |= (uint64_t)(p[at] & 127) << shift;
            shift += 7;
        } while (p[at++] & 128 && at < n && shift < 49);
        total += (int64_t)(value >> 1) ^ -(int64_t)(value & 1);
    }
    return FOLD(total);
}

CASE(match_brackets) {
    uint8_t open[24];
    int depth = 0, deepest = 0;
    for (uint32_t i = 0; i < n; i++) {
        switch (p[i]) {
        case '(':
        case '[':
        case '{':
            if (depth == sizeof open) return -1;
            open[depth++] = p[i] == '(' ? ')' : p[i] + 2;
            if (depth > deepest) deepest = depth;
            break;
        case ')':
        case ']':
        case '}':
            if (!depth) continue;
            if (open[--depth] != p[i]) return i << 8 | deepest;
        }
    }
    return depth * 100 + deepest;
}

CASE(encode_base64) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint32_t size = n % 90, written = 0;
    uint8_t *out = p + 128;
    for (uint32_t i = 0; i < size; i += 3) {
        uint32_t left = size - i;
        uint32_t group = p[i] << 16 | (left > 1 ? p[i + 1] << 8 : 0) | (left > 2 ? p[i + 2] : 0);
        out[written++] = digits[group >> 18];
        out[written++] = digits[group >> 12 & 63];
        out[written++] = left > 1 ? digits[group >> 6 & 63] : '=';
        out[written++] = left > 2 ? digits[group & 63] : '=';
    }
    return written;
}

CASE(pack_runs) {
    uint8_t packed[400];
    uint32_t size = 0;
    for (uint32_t i = 0, run; i < n; i += run) {
        for (run = 1; i + run < n && run < 9 && p[i + run] == p[i];) run++;
        packed[size++] = run;
        packed[size++] = p[i];
    }
    for (uint32_t i = 0; i < size; i++) p[i & 255] ^= packed[size - 1 - i];
    return size;
}
