// What compilers turn into classes: lambdas, iterators and async methods.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

class Sugar {
    int offset = 100;

    Func<int, int> Adder(int step) {
        int calls = 0;
        return x => x + step * ++calls + offset;
    }

    static List<Func<string>> Captures<T>(T[] items) {
        var all = new List<Func<string>>();
        for (int i = 0; i < items.Length; i++) {
            T item = items[i];
            all.Add(() => item + ":" + i + items.Count(other => other.Equals(item)));
        }
        return all;
    }

    IEnumerable<int> Evens(int limit) {
        for (int i = 0; i < limit; i++) {
            if (i == 8) yield break;
            if (i % 2 == 0) yield return i + offset;
        }
    }

    static IEnumerable<T> Twice<T>(IEnumerable<T> source, Func<T, bool> wanted) {
        try {
            foreach (T item in source.Where(x => wanted(x))) {
                yield return item;
                yield return item;
            }
        } finally {
            Console.Write("end ");
        }
    }

    async Task<int> Slowly(int n) {
        await Task.Yield();
        if (n < 0) throw new InvalidOperationException("below zero");
        return n + offset;
    }

    async Task<string> Gather(params int[] numbers) {
        int total = 0;
        foreach (int n in numbers) {
            try {
                total += await Slowly(n) + await Slowly(1);
            } catch (InvalidOperationException error) {
                return error.Message + total;
            } finally {
                Console.Write("step ");
            }
        }
        Func<int, Task<int>> twice = async k => 2 * await Slowly(k + total);
        return (await twice(1)).ToString();
    }

    static void Main() {
        var sugar = new Sugar();
        var add = sugar.Adder(5);
        Console.WriteLine(add(1) + " " + add(1));
        foreach (var capture in Captures(new[] { "a", "b", "a" })) Console.Write(capture() + " ");
        Console.WriteLine(string.Join(",", Twice(sugar.Evens(20), n => n != 102).Take(5)));
        var rows = from word in "the quick brown fox".Split(' ') let size = word.Length
                   orderby size descending select new { word, size };
        Console.WriteLine(string.Join(";", rows));
        Console.WriteLine(sugar.Gather(1, 2).Result + sugar.Gather(3, -1).Result);
    }
}
