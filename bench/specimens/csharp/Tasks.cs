using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

class Worker : IDisposable {
    public static event EventHandler<string> Said;
    volatile bool isClosed;
    int count;
    protected virtual Task<int> Step(int n) => Task.FromResult(n * 2);
    public void Dispose() { isClosed = true; Said?.Invoke(this, "closed"); }

    public async Task<T> Retry<T>(Func<int, Task<T>> attempt, CancellationToken token) {
        for (int i = 0; !isClosed; i++) {
            try {
                token.ThrowIfCancellationRequested();
                return await attempt(i).ConfigureAwait(false);
            } catch (IOException e) when (i < 2) {
                await Task.Delay(1);
                Said(this, e.Message);
            } finally {
                await Task.Yield();
                Interlocked.Increment(ref count);
            }
        }
        throw new ObjectDisposedException("worker");
    }

    class Eager : Worker {
        protected override async Task<int> Step(int n) => await base.Step(n) + (n > 1 && await base.Step(1) == 2 ? 1 : 0);
    }

    static IEnumerable<string> Lines(params string[] texts) {
        foreach (var text in texts)
            using (var reader = new StringReader(text)) {
                try {
                    for (string line; (line = reader.ReadLine()) != null;) {
                        if (line == "stop") yield break;
                        if (line.Length > 0) yield return line;
                    }
                } finally { Console.Write("[" + text.Length + "]"); }
            }
    }

    static async Task Run() {
        Said += delegate(object from, string text) { Console.WriteLine("said " + text); };
        using (Worker worker = new Eager()) {
            int[] all = await Task.WhenAll(Enumerable.Range(0, 4).Select(async n => await worker.Step(n)));
            Console.WriteLine(all.Sum());
            Console.WriteLine(await worker.Retry(async i => { await Task.Yield(); if (i < 2) throw new IOException("try " + i); return "ok" + i; }, default(CancellationToken)));
            switch (await worker.Step(worker.count)) { case 7: Console.WriteLine("seven"); break; case 8: case 9: return; }
        }
    }

    static void Main() {
        Run().Wait();
        Console.WriteLine(string.Join("|", Lines("a\n\nb", "c\nstop\nd", "e")));
        int total = 0;
        var threads = Enumerable.Range(1, 3).Select(n => new Thread(() => { lock (typeof(Worker)) total += n; })).ToList();
        threads.ForEach(t => t.Start());
        threads.ForEach(t => t.Join());
        Console.WriteLine(total);
    }
}
