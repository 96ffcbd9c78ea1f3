// Statements: loops, switches, handlers, using and lock.
using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;

class Resource : IDisposable {
    readonly string name;
    public Resource(string name) { this.name = name ?? throw new ArgumentNullException("name"); }
    public void Dispose() { Console.WriteLine("closed " + name); }
}

enum Colour : byte { Red = 1, Green, Blue = 200 }

static class Flow {
    static readonly object gate = new object();

    static int Sum(int[] numbers) {
        int total = 0;
        foreach (int number in numbers) {
            if (number < 0) continue;
            if (number > 100) break;
            total += number;
        }
        return total;
    }

    static string Find(List<string> words, char letter) {
        foreach (var word in words)
            foreach (char c in word)
                if (c == letter) return word;
        return null;
    }

    static int Command(string word) {
        switch (word) {
        case "add": case "plus": return 1;
        case "sub": return 2;
        case "mul": return 3;
        case "div": return 4;
        case "mod": return 5;
        case "neg": return 6;
        case "": return 7;
        case null: return -2;
        default: return -1;
        }
    }

    static string Sparse(int code) {
        string text = "none";
        switch (code) {
        case -5: text = "minus"; break;
        case 1: case 2: case 3: text = "few"; break;
        case 4: text = "four"; goto case 1000;
        case 1000: text += "!"; break;
        case 70000: return "many";
        }
        return text;
    }

    static string Name(Colour colour) {
        switch (colour) {
        case Colour.Red: return "r";
        case Colour.Green: return "g";
        case Colour.Blue: return "b";
        }
        return "?";
    }

    static bool Log(Exception error) { Console.WriteLine("filter " + error.GetType().Name); return false; }

    static int Guarded(int divisor) {
        try {
            using (new Resource("outer"))
            using (var reader = new StringReader("12\n30")) {
                string line;
                int total = 0;
                while ((line = reader.ReadLine()) != null) total += int.Parse(line) / divisor;
                if (total < 0) throw new ArgumentException("negative");
                return total;
            }
        } catch (Exception error) when (Log(error)) {
            return -3;
        } catch (ArgumentException error) when (error.Message.Length > 3 && divisor == -1) {
            return -2;
        } catch (DivideByZeroException) {
            return -1;
        } finally {
            lock (gate) Console.WriteLine("done " + divisor);
        }
    }

    static int Collatz(long n) {
        int steps = 0;
        do {
            n = n % 2 == 0 ? n / 2 : 3 * n + 1;
            steps++;
        } while (n != 1 && steps < 500);
        for (int i = 0, j = 10; i < j; i++, j--) {
            try { if (i == 2) continue; if (j == 6) break; } finally { steps += 100; }
            steps += i;
        }
        return steps;
    }

    static void Main() {
        Console.WriteLine(Sum(new[] { 1, -2, 3, 500, 7 }));
        Console.WriteLine(Find(new List<string> { "one", "two" }, 'w') ?? "nothing");
        foreach (var word in new[] { "add", "plus", "sub", "mul", "div", "mod", "neg", "", null, "x" })
            Console.Write(Command(word) + " ");
        foreach (int code in new ArrayList { -5, 0, 2, 4, 1000, 70000 }) Console.Write(Sparse(code) + " ");
        Console.WriteLine(Name(Colour.Blue) + Name(0));
        for (int divisor = -1; divisor < 3; divisor++) Console.WriteLine(Guarded(divisor));
        Console.WriteLine(Collatz(27));
    }
}
