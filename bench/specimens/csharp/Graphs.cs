using System;
using System.Collections.Generic;
using System.Linq;

static class Graphs {
    struct Edge : IComparable<Edge> {
        public int To; public float Cost;
        public int CompareTo(Edge o) { int c = Cost.CompareTo(o.Cost); return c != 0 ? c : To - o.To; }
    }

    static float[] Shortest(List<Edge>[] graph, int start) {
        var best = Enumerable.Repeat(float.PositiveInfinity, graph.Length).ToArray();
        var open = new SortedSet<Edge> { new Edge { To = start } };
        best[start] = 0;
        while (open.Count != 0) {
            Edge now = open.Min;
            open.Remove(now);
            if (!(now.Cost <= best[now.To])) continue;
            foreach (Edge e in graph[now.To] ?? new List<Edge>())
                if (now.Cost + e.Cost < best[e.To]) open.Add(new Edge { To = e.To, Cost = best[e.To] = now.Cost + e.Cost });
        }
        return best;
    }

    static bool Queens(int n, int row, ref long tries, bool[,] used) {
        if (row == n) return true;
        for (int c = 0; c < n; c++, tries++) {
            if (used[0, c] | used[1, row + c] | used[2, row - c + n]) continue;
            used[0, c] = used[1, row + c] = used[2, row - c + n] = true;
            if (Queens(n, row + 1, ref tries, used)) return true;
            used[0, c] = used[1, row + c] = used[2, row - c + n] = false;
        }
        return false;
    }

    static void Main() {
        var graph = new List<Edge>[6];
        for (int i = 0; i < 12; i++)
            (graph[i * 7 % 5] ?? (graph[i * 7 % 5] = new List<Edge>())).Add(new Edge { To = i * 3 % 5, Cost = i / 4f + 1 });
        Console.WriteLine(string.Join(" ", Shortest(graph, 2)));
        long tries = 0;
        Console.WriteLine(Queens(8, 0, ref tries, new bool[3, 20]) + " " + tries);
        char[,] maze = { { '.', '#', '.' }, { '.', 'x', '#' } };
        int steps = 0;
        for (int y = 0; y < maze.GetLength(0); y++)
            for (int x = 0; x < maze.GetLength(1); x++, steps++)
                if (maze[y, x] == 'x') goto found;
        Console.WriteLine("none");
    found:
        foreach (char c in maze) Console.Write(c);
        Console.WriteLine(steps);
    }
}
