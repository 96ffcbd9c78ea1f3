using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

interface IStage<in T> { Task Take(T item); }

class Stage<T, U> : IStage<T> where U : struct {
    public Func<T, U?> Map;
    public IStage<U> Next;
    public async Task Take(T item) {
        U? result = await Task.Run(() => Map(item));
        if (result.HasValue && Next != null) await Next.Take(result.Value);
    }
}

static class Pipeline {
    static IEnumerable<T[]> Chunks<T>(this IEnumerable<T> all, int size) {
        using (var e = all.GetEnumerator())
            for (bool more = true; more;) {
                var part = new List<T>();
                while (part.Count < size && (more = e.MoveNext())) part.Add(e.Current);
                if (part.Any()) yield return part.ToArray();
            }
    }

    static IEnumerable<IEnumerable<int>> Orders(int[] a) {
        if (a.Length < 2) { yield return a; yield break; }
        foreach (int first in a)
            foreach (var rest in Orders(a.Where(x => x != first).ToArray()))
                yield return new[] { first }.Concat(rest);
    }

    static IEnumerable Mixed { get { yield return 1; yield return "two"; yield return null; } }
    static Func<A, Func<B, C>> Curry<A, B, C>(Func<A, B, C> f) => a => b => f(a, b);
    static async void Fire(TaskCompletionSource<string> done) { await Task.Delay(1); done.SetResult("fired"); }

    static void Main() {
        var seen = new List<double>();
        var first = new Stage<string, int> {
            Map = s => { int n; return int.TryParse(s, out n) ? n : default(int?); },
            Next = new Stage<int, bool> { Map = n => { seen.Add(Math.Round(n / 3.0, 2)); return null; } },
        };
        foreach (var word in "1 x 22".Split(' ')) first.Take(word).GetAwaiter().GetResult();
        Console.WriteLine(string.Join(" ", seen) + Curry<int, char, string>((n, c) => new string(c, n))(3)('z'));
        foreach (var chunk in Orders(new[] { 1, 2, 3 }).Select(o => string.Concat(o)).Chunks(4)) Console.WriteLine(string.Join("+", chunk));
        var done = new TaskCompletionSource<string>();
        Fire(done);
        Console.WriteLine(done.Task.Result + Mixed.OfType<string>().Single() + Mixed.Cast<object>().Count());
    }
}
