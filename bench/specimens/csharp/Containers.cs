using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;

class Tree<K, V> : IEnumerable<KeyValuePair<K, V>> where K : IComparable<K> {
    class Node { public K Key; public V Value; public Node Left, Right; }
    Node root;
    static int made;
    static Tree() { made = 10; }
    public static int Made => made;

    ref Node Find(K key) { return ref Find(ref root, key); }
    static ref Node Find(ref Node at, K key) {
        if (at == null) return ref at;
        int order = key.CompareTo(at.Key);
        if (order == 0) return ref at;
        if (order < 0) return ref Find(ref at.Left, key);
        return ref Find(ref at.Right, key);
    }
    public V this[K key] {
        get { Node n = Find(key); return n == null ? default(V) : n.Value; }
        set { ref Node n = ref Find(key); if (n == null) { n = new Node { Key = key }; made++; } n.Value = value; }
    }
    public IEnumerator<KeyValuePair<K, V>> GetEnumerator() {
        var stack = new Stack<Node>();
        for (Node n = root; n != null || stack.Count > 0; n = n.Right) {
            for (; n != null; n = n.Left) stack.Push(n);
            n = stack.Pop();
            yield return new KeyValuePair<K, V>(n.Key, n.Value);
        }
    }
    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
}

struct Counter { public int N; public int Bump() => ++N; }

static class Containers {
    static readonly Counter frozen = new Counter();
    static Counter loose;

    static void Sort<T>(this IList<T> a, int lo, int hi, Comparison<T> by) {
        while (lo < hi) {
            int i = lo, j = hi;
            T pivot = a[(lo + hi) >> 1];
            do {
                while (by(a[i], pivot) < 0) i++;
                while (by(pivot, a[j]) < 0) j--;
                if (i > j) break;
                T t = a[i]; a[i++] = a[j]; a[j--] = t;
            } while (i <= j);
            a.Sort(lo, j, by);
            lo = i;
        }
    }

    static (int low, int high) Range(IEnumerable<int> all) => (all.Min(), all.Max());

    static void Main() {
        var tree = new Tree<string, int>();
        foreach (var w in "b a c a b a".Split()) tree[w]++;
        Console.WriteLine(string.Join(" ", tree.Select(p => p.Key + p.Value)) + Tree<string, int>.Made);
        int[] numbers = { 5, 3, 9, 1, 7, 3 };
        numbers.Sort(0, numbers.Length - 1, (x, y) => y - x);
        var (low, high) = Range(numbers);
        Console.WriteLine(string.Join(",", numbers) + low + high);
        frozen.Bump(); loose.Bump();
        var many = new Counter[2]; many[1].Bump(); var copy = many[1]; copy.Bump();
        Console.WriteLine($"{frozen.N} {loose.N} {many[1].N} {copy.N}");
        int[][] rows = new int[4][];
        for (int r = 0; r < 4; r++) { rows[r] = new int[r + 1]; for (int c = 0; c <= r; c++) rows[r][c] = c == 0 || c == r ? 1 : rows[r - 1][c - 1] + rows[r - 1][c]; }
        foreach (var g in rows.SelectMany(r => r).GroupBy(n => n).OrderBy(g => -g.Key)) Console.Write(g.Key + "x" + g.Count() + " ");
        Func<int, long> fib = null;
        var memo = new Dictionary<int, long>();
        fib = n => { long v; return n < 2 ? n : memo.TryGetValue(n, out v) ? v : memo[n] = fib(n - 1) + fib(n - 2); };
        Console.WriteLine(fib(70));
    }
}
