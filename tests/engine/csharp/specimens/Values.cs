// Expressions and types: numbers, structs, generics, properties, events, operators and pointers.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

[Flags] enum Rights { None = 0, Read = 1, Write = 2, Run = 4 }

[AttributeUsage(AttributeTargets.All, AllowMultiple = true)]
class NoteAttribute : Attribute {
    public NoteAttribute(string text, Rights rights) { Text = text + rights; }
    public string Text { get; }
    public Type Of { get; set; }
}

struct Vector : IEquatable<Vector> {
    public double X, Y;
    public Vector(double x, double y) { X = x; Y = y; }
    public Vector(bool isUnit) { if (isUnit) this = new Vector(1, 1); else X = Y = 0; }
    public static Vector operator +(Vector a, Vector b) => new Vector(a.X + b.X, a.Y + b.Y);
    public static Vector operator -(Vector a) => new Vector(-a.X, -a.Y);
    public static implicit operator Vector(int n) => new Vector(n, n);
    public static explicit operator double(Vector v) => v.X * v.Y;
    public bool Equals(Vector other) => X == other.X && Y == other.Y;
    public void Scale(float by) { X *= by; Y *= by; }
    public override string ToString() => $"({X}, {Y})";
}

interface IShape { double Area { get; } string Describe(); }

abstract class Shape : IShape {
    protected int sides = 3;
    public abstract double Area { get; }
    public virtual string Name => "shape";
    string IShape.Describe() => Name + sides;
}

[Note("box", Rights.Read | Rights.Run, Of = typeof(Shape))]
sealed class Box<T> : Shape where T : IComparable<T>, new() {
    readonly T[] items = new T[4];
    public event Action<int> Changed;
    public int Count { get; private set; } = 1;
    public Box() : this(4) { }
    public Box(int sides) { this.sides = sides; }
    public override double Area => 2.5;
    public override string Name => base.Name + "/box";
    public T this[int index] {
        get { return items[index]; }
        set { items[index] = value; Count++; Changed?.Invoke(index); }
    }
    public T Largest() {
        T best = new T();
        foreach (T item in items) if (item.CompareTo(best) > 0) best = item;
        return best;
    }
}

static class Values {
    static readonly uint[] table = { 1, 0xdeadbeef, 3, 4, 5 };
    static int counter;

    [DllImport("libc", EntryPoint = "strlen")]
    static extern IntPtr Length([MarshalAs(UnmanagedType.LPStr)] string text);

    static void Swap<T>(ref T a, ref T b) { T kept = a; a = b; b = kept; }
    static void Show(object value) { Console.Write("o" + value + " "); }
    static void Show(long value) { Console.Write("l" + value + " "); }
    static void Show(char value) { Console.Write("c" + value + " "); }
    static int Next() => ++counter;

    static uint Hash(byte[] data, int seed) {
        uint hash = (uint)seed;
        for (int i = 0; i < data.Length; i++) {
            data[i] ^= (byte)(hash >> 24);
            hash = (hash << 5 | hash >> 27) + data[i] * table[i % 5];
        }
        return hash / 3 + (uint)(seed >> 1) + (uint)((ulong)hash * 77 >> 33);
    }

    static unsafe int Pointers(int[] numbers, string text) {
        int* room = stackalloc int[4];
        int total = 0;
        fixed (int* start = numbers)
        fixed (char* letters = text) {
            for (int* at = start; at < start + numbers.Length; at++) total += *at;
            room[1] = letters[1] + *(byte*)start;
        }
        return total + room[1];
    }

    static string Overflow(int a, long b) {
        try { return checked((short)(a * 2) + (int)b).ToString(); } catch (OverflowException) { return "overflow"; }
    }

    static void Main() {
        var box = new Box<int>();
        box.Changed += Report;
        box[2] = 7;
        box[Next()] += 3;
        Console.WriteLine(box.Largest() + ((IShape)box).Describe() + box.Count);
        Vector v = -(new Vector(1, 2) + 3);
        v.Scale(1.5f);
        Console.WriteLine(v + " " + (double)v + " " + v.Equals(new Vector(true)));
        int a = 1, b = 2;
        Swap(ref a, ref b);
        Show(a); Show((object)b); Show((char)(a + 64)); Show(a > b ? (byte)200 : (byte)1);
        int? maybe = a > 1 ? (int?)a : null, none = null;
        Console.WriteLine((maybe + 1 ?? 0) + " " + (none ?? -1) + " " + (maybe > none) + " " + "abc".Substring(1)?.Length);
        var grid = new int[,] { { 1, 2, 3 }, { 4, 5, 6 } };
        grid[1, a]++;
        var ages = new Dictionary<string, decimal> { { "x", 1.25m }, { "y", -3m } };
        decimal age;
        if (ages.TryGetValue("x", out age)) Console.WriteLine(age * 2 + grid[1, 2] + counter++ + counter);
        Rights rights = Rights.Read | (a > 0 ? Rights.Write : Rights.None);
        rights &= ~Rights.Read;
        Console.WriteLine(rights + " " + ((rights & Rights.Write) != 0) + " " + !(Math.Sqrt(-a) < 1));
        Console.WriteLine(Hash(new byte[] { 1, 2, 250, 4, 5, 6 }, -77) + " " + Pointers(new[] { 1, 2, 3 }, "hi"));
        Console.WriteLine(Overflow(10, 5) + Overflow(20000, 5) + Length("four") + "\t\"\u00e9\0".Length);
        var note = (NoteAttribute)typeof(Box<>).GetCustomAttributes(typeof(NoteAttribute), false)[0];
        Console.WriteLine(note.Text + note.Of + (note is IComparable) + ((object)a as int?));
    }

    static void Report(int index) { Console.WriteLine("changed " + index); }
}
