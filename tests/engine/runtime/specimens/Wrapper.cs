// Makes the constants of Decoders.cs, with the class library's own encryption.
using System; using System.IO; using System.IO.Compression; using System.Linq;
using System.Resources; using System.Security.Cryptography; using System.Text;

static class Wrapper {
    static byte[] Text(string style) { return Encoding.UTF8.GetBytes("http://" + style + ".example.invalid/gate"); }
    static byte[] Ascii(string text) { return Encoding.ASCII.GetBytes(text); }
    static void Say(string style, byte[] data) { Console.WriteLine(style + " " + Convert.ToBase64String(data)); }
    static byte[] Seal(SymmetricAlgorithm cipher, byte[] key, byte[] iv, byte[] data) {
        cipher.Key = key;
        if (iv == null) cipher.Mode = CipherMode.ECB; else cipher.IV = iv;
        return cipher.CreateEncryptor().TransformFinalBlock(data, 0, data.Length);
    }
    static byte[] Zip(byte[] data) {
        var packed = new MemoryStream();
        using (var zip = new GZipStream(packed, CompressionMode.Compress)) zip.Write(data, 0, data.Length);
        return packed.ToArray();
    }
    static void Main(string[] arguments) {
        var keys = new Rfc2898DeriveBytes("master", Ascii("saltsalt"), 5000);
        byte[] key = keys.GetBytes(32), iv = Ascii("0123456789abcdef"), mac = keys.GetBytes(64);
        byte[] body = iv.Concat(Seal(Aes.Create(), key, iv, Text("signed"))).ToArray();
        Say("signed", new HMACSHA256(mac).ComputeHash(body).Concat(body).ToArray());
        Say("triple", Seal(TripleDES.Create(), MD5.Create().ComputeHash(Ascii("three")), null, Text("triple")));
        Say("single", Seal(DES.Create(), Ascii("8 bytes!"), Ascii("the same"), Text("single")));
        Say("old", Seal(Rijndael.Create(), new PasswordDeriveBytes("word", Ascii("pepper12"), "SHA1", 2).GetBytes(32), iv, Text("old")));
        Say("zipped", Zip(Text("zipped").Select(each => (byte)(each ^ 0x5a)).ToArray()));
        Say("lambda", Text("lambda").Select((each, at) => (byte)(each + at)).Reverse().ToArray());
        Say("stream", Decoders.Stream(Ascii("rc4 key"), Text("stream")));
        Say("caught", Text("caught").Select(each => (byte)~each).ToArray());
        Console.WriteLine("digits " + BitConverter.ToString(Text("digits")));
        Console.WriteLine("table " + string.Join(",", Text("table").Select((each, at) => each ^ at ^ 0xaa)));
        Console.WriteLine("wide " + string.Concat(Text("wide").Select(each => "\\u" + (each ^ 0x4e21).ToString("x4"))));
        using (var set = new ResourceWriter(arguments[0])) {
            set.AddResource("note", "plain");
            set.AddResource("stage", Seal(Aes.Create(), key, iv, Zip(File.ReadAllBytes(arguments[1]))));
        }
    }
}
