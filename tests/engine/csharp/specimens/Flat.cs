// What an obfuscator leaves: flow that goes through one switch, and names that cannot be read.
using System;

static class Flat {
    static int Hidden\u0e01\u0e02;

    static int Digits(int number) {
        int count = 0;
        uint state = 7;
        for (;;) {
            uint step;
            switch ((step = state ^ 5) % 4) {
            case 2: count = 1; state = step * 3 ^ 2; continue;
            case 1: if (number < 10) { state = 5; continue; } state = 2; continue;
            case 3: number /= 10; count++; state = step + 5; continue;
            default: return count;
            }
        }
    }

    static void Main() {
        Hidden\u0e01\u0e02 = Digits(12345);
        Console.WriteLine(Hidden\u0e01\u0e02 + " " + Digits(3));
    }
}
