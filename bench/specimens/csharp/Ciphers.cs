using System;
using System.IO;
using System.IO.Compression;
using System.Linq;
using System.Security.Cryptography;
using System.Text;

static class Ciphers {
    static readonly uint[] crcs = Enumerable.Range(0, 256).Select(n => {
        uint c = (uint)n;
        for (int k = 0; k < 8; k++) c = (c & 1) != 0 ? 0xedb88320 ^ (c >> 1) : c >> 1;
        return c;
    }).ToArray();

    static byte[] Stream(byte[] key, byte[] data) {
        var s = new byte[256];
        for (int n = 0; n < 256; n++) s[n] = (byte)n;
        for (int n = 0, m = 0; n < 256; n++) { m = (m + s[n] + key[n % key.Length]) & 255; byte t = s[n]; s[n] = s[m]; s[m] = t; }
        byte i = 0, j = 0;
        return data.Select(b => { j += s[++i]; byte t = s[i]; s[i] = s[j]; s[j] = t; return (byte)(b ^ s[(byte)(s[i] + s[j])]); }).ToArray();
    }

    static void Tea(ref uint a, ref uint b, uint[] k) {
        for (uint sum = 0, n = 32; n-- > 0;) {
            a += (b << 4 ^ b >> 5) + b ^ sum + k[sum & 3];
            sum += 0x9e3779b9;
            b += (a << 4 ^ a >> 5) + a ^ sum + k[sum >> 11 & 3];
        }
    }

    static ulong Mix(long x, sbyte y, ushort z) {
        ulong h = (ulong)x * 0xff51afd7ed558ccdUL;
        h ^= h >> 33; h += (ulong)y; h -= z; h ^= (uint)y;
        return h % 1000003 + (ulong)(x / y) + (ulong)(float)z + (ulong)((double)h / 7e12);
    }

    static string Packed(string text) {
        using (var aes = new RijndaelManaged { Mode = CipherMode.CBC, Padding = PaddingMode.PKCS7, IV = new byte[16] })
        using (var all = new MemoryStream()) {
            aes.Key = new Rfc2898DeriveBytes("word", new byte[] { 1, 2, 3, 4, 5, 6, 7, 8 }, 10).GetBytes(32);
            using (var secret = new CryptoStream(all, aes.CreateEncryptor(), CryptoStreamMode.Write))
            using (var writer = new StreamWriter(new GZipStream(secret, CompressionMode.Compress), Encoding.UTF8))
                writer.Write(text);
            return Convert.ToBase64String(all.ToArray());
        }
    }

    static void Main() {
        byte[] data = Stream(Encoding.ASCII.GetBytes("Key"), Encoding.ASCII.GetBytes("Plaintext"));
        uint crc = ~0u, a = 1, b = 2;
        foreach (byte x in data) crc = crcs[(crc ^ x) & 0xff] ^ crc >> 8;
        Tea(ref a, ref b, new uint[] { 9, 8, 7, 6 });
        var letters = "Hello, World".ToCharArray();
        for (int i = 0; i < letters.Length; i++)
            if (char.IsLetter(letters[i])) letters[i] += (char)(char.ToLower(letters[i]) < 'n' ? 13 : -13);
        Console.WriteLine("{0} {1:x} {2} {3} {4} {5}", BitConverter.ToString(data), ~crc, a, b, new string(letters), Mix(-99, -3, 65000));
        Console.WriteLine(Packed("some text"));
    }
}
