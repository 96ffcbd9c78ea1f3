using System;
using System.Reflection;
using System.Runtime.InteropServices;

[StructLayout(LayoutKind.Explicit)]
struct Word { [FieldOffset(0)] public float Real; [FieldOffset(0)] public uint Bits; [FieldOffset(3)] public sbyte Top; }

[StructLayout(LayoutKind.Sequential, Pack = 1, CharSet = CharSet.Ansi)]
struct Header { public ushort Magic; public long Size; [MarshalAs(UnmanagedType.ByValTStr, SizeConst = 6)] public string Name; }

unsafe struct Packet { public int Length; public fixed byte Data[8]; }

enum Wide : ulong { Top = 1UL << 63, Low = 1 }

static unsafe class Memory {
    const double Third = 1.0 / 3;
    delegate int Compare(int* a, int* b);
    [DllImport("libc")] static extern void qsort(int[] items, UIntPtr count, UIntPtr size, Compare by);
    [DllImport("libc", SetLastError = true)] static extern double frexp(double x, out int exponent);

    static int Secret(int a, string b = "default") => a + b.Length;
    static void Fill(Packet* p) { for (int i = 0; i < 8; i++) p->Data[p->Length++] = (byte)(i * 37); }
    static long Span(short* a, short* b) => b - a;

    static void Main() {
        var word = new Word { Real = -1.5f };
        Console.WriteLine(word.Bits + " " + word.Top + " " + Third + " " + (Wide.Top | Wide.Low) + (Wide.Top > Wide.Low));
        IntPtr room = Marshal.AllocHGlobal(Marshal.SizeOf(typeof(Header)));
        Marshal.StructureToPtr(new Header { Magic = 0x5a4d, Size = -2, Name = "abc" }, room, false);
        Console.WriteLine(*(long*)((byte*)room + 2) + " " + Marshal.ReadByte(room + 10) + (room != IntPtr.Zero) + Marshal.SizeOf(typeof(Header)));
        Packet packet = default(Packet);
        Fill(&packet);
        short* shorts = (short*)packet.Data;
        Console.WriteLine(packet.Data[7] + " " + *++shorts + " " + Span(shorts, shorts + 2) + " " + sizeof(Packet));
        int[] items = { 4, -1, 3 };
        qsort(items, (UIntPtr)3, (UIntPtr)4, (a, b) => a->CompareTo(*b));
        int exponent;
        Console.WriteLine(string.Join(",", items) + frexp(48, out exponent) + exponent);
        var method = typeof(Memory).GetMethod(nameof(Secret), BindingFlags.Static | BindingFlags.NonPublic);
        Console.WriteLine((int)method.Invoke(null, new object[] { 1, Type.Missing }) + Secret(2));
    }
}
