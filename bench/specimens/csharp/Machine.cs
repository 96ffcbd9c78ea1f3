using System;
using System.Collections.Generic;
using System.IO;

class Machine {
    enum Op : sbyte { Halt = -1, Push, Add, Mul, Dup, Swap, Jnz, Dec, Print, Pop, Shl = 40, Sar, Div = 100 }
    readonly short[] stack = new short[16];
    int top; ushort next; byte flags;
    public Action<string> Out = Console.WriteLine;
    static readonly Dictionary<Op, Func<short, short, int>> pure = new Dictionary<Op, Func<short, short, int>> {
        [Op.Add] = (a, b) => a + b, [Op.Mul] = (a, b) => a * b, [Op.Shl] = (a, b) => a << b, [Op.Sar] = (a, b) => a >> b,
    };

    void Run(BinaryReader code) {
        for (;;) {
            code.BaseStream.Position = next++;
            var op = (Op)code.ReadSByte();
            switch (op) {
            case Op.Halt: return;
            case Op.Push: stack[top++] = code.ReadSByte(); next++; continue;
            case Op.Dup: stack[top] = stack[top++ - 1]; break;
            case Op.Swap: stack[top - 1] ^= stack[top - 2]; stack[top - 2] ^= stack[top - 1]; stack[top - 1] ^= stack[top - 2]; break;
            case Op.Jnz: next = stack[top - 1] != 0 ? code.ReadByte() : (ushort)(next + 1); break;
            case Op.Dec: --stack[top - 1]; break;
            case Op.Print: Out($"{stack[top - 1],6}|{flags:x2}"); goto case Op.Pop;
            case Op.Pop: top--; break;
            case Op.Div:
                try { stack[top - 2] /= stack[--top]; } catch (ArithmeticException) { Out("fault"); throw; }
                break;
            default: top--; stack[top - 1] = (short)pure[op](stack[top - 1], stack[top]); break;
            }
            flags = (byte)(flags << 1 | (top > 0 && stack[top - 1] < 0 ? 1 : 0));
            flags >>= top & 1;
        }
    }

    static void Main() {
        byte[] code = { 0, 0xfd, 0, 5, 4, 0, 7, 2, 3, 7, 4, 6, 5, 4, 4, 0, 2, 41, 3, 7, 4, 100, 255 };
        var machine = new Machine();
        machine.Out += s => Console.Write('>');
        try { machine.Run(new BinaryReader(new MemoryStream(code))); } catch { Console.WriteLine(machine.next); }
    }
}
