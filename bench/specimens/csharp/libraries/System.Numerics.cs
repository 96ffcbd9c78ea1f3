using System;
using System.Numerics;

static class Program {
    static void Main() {
        var random = new Random(1);
        for (int size = 1; size < 400; size += 13) {
            byte[] x = new byte[size * 2], y = new byte[size];
            random.NextBytes(x);
            random.NextBytes(y);
            BigInteger a = new BigInteger(x), b = new BigInteger(y) | 1;
            Console.WriteLine(string.Join(" ", a * b, a / b, a % b, a ^ b, a >> 37, -a << 9, (double)b,
                BigInteger.GreatestCommonDivisor(a, b), BigInteger.ModPow(a, 65537, b), a.ToString("X"),
                BigInteger.Parse(a.ToString()) == a, a.CompareTo(b), BigInteger.Log(BigInteger.Abs(b))));
        }
        var z = new Complex(1.5, -2);
        Console.WriteLine(Complex.Sqrt(z) + " " + Complex.Pow(z, z) / Complex.Sin(z) + Complex.Acos(z));
        Matrix4x4 inverse;
        Matrix4x4.Invert(Matrix4x4.CreateFromYawPitchRoll(1, 2, 3), out inverse);
        Console.WriteLine(inverse + " " + Quaternion.CreateFromRotationMatrix(inverse));
    }
}
