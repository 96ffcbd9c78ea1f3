using System;
using System.Collections.Generic;
using System.IO;
using System.Runtime.Serialization.Formatters.Binary;
using System.Threading;

namespace App.Model {
    [Serializable]
    public class Settings : ICloneable {
        public const string Section = "main";
        public static Settings Default { get; } = new Settings { Port = 8080 };
        [ThreadStatic] static int depth;
        [NonSerialized] public object Cache = new object();
        public ushort Port { get; set; }
        public TimeSpan Wait = TimeSpan.FromSeconds(1.5);
        public List<string> Hosts { get; } = new List<string>();
        public Level Loudness;
        public enum Level : long { Quiet = -1, Loud = 1L << 40 }
        EventHandler saved;
        public event EventHandler Saved { add { saved += value; depth++; } remove { saved -= value; depth--; } }
        ~Settings() { Cache = null; }

        public object Clone() {
            using (var memory = new MemoryStream()) {
                new BinaryFormatter().Serialize(memory, this);
                memory.Seek(0, SeekOrigin.Begin);
                return new BinaryFormatter().Deserialize(memory);
            }
        }
        public static T Read<T>(IDictionary<string, string> from, string key, T otherwise = default(T)) =>
            from.ContainsKey(key) ? (T)Convert.ChangeType(from[key], typeof(T)) : otherwise;
        public static int Depth => depth;
    }
}

namespace App {
    using Model;
    static class Program {
        static void Main(string[] arguments) {
            var from = new Dictionary<string, string> { { "port", "99" } };
            var s = new Settings { Hosts = { "a", "b" }, Port = Settings.Read<ushort>(from, "port"), Loudness = Settings.Level.Loud };
            var copy = (Settings)s.Clone();
            EventHandler quiet = delegate { };
            copy.Saved += quiet; copy.Saved += quiet; copy.Saved -= quiet;
            copy.Port *= 700; copy.Wait -= TimeSpan.FromTicks(5); copy.Loudness++;
            Console.WriteLine("{0} {1} {2} {3} {4} {5}", copy.Port, copy.Wait, copy.Hosts[1], copy.Cache == null, copy.Loudness, Settings.Depth);
            bool isNew;
            using (var mutex = new Mutex(true, null, out isNew))
                Console.WriteLine(Settings.Section + isNew + Settings.Default.Port + Settings.Read(from, "x", 2.5f) + arguments.LongLength);
        }
    }
}
