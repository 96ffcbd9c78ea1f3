// A program with generics, a switch, handlers and a P/Invoke. It is never run.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Net;
using System.Runtime.InteropServices;

namespace Shop
{
    interface IWeighed { int Weight(); }

    class Cart<T> : IWeighed
    {
        readonly List<T> items = new List<T>();
        public void Add(T item) { items.Add(item); }
        public int Weight() { return items.Count * 0x5bd1e995; }
    }

    static class Program
    {
        enum Size { Small, Medium, Large }

        [DllImport("kernel32.dll")]
        static extern bool IsDebuggerPresent();

        static string Describe(Size size)
        {
            switch (size)
            {
                case Size.Small: return "a small cup";
                case Size.Medium: return "grüß dich \U0001F375";
                case Size.Large: return "a large pot";
                default: return null;
            }
        }

        static void Fetch(string path)
        {
            try { new WebClient().DownloadFile("http://shop.example.com/menu.txt", path); }
            catch (WebException) { File.Delete(path); }
            Process.Start("notepad.exe", path);
        }

        static int Main(string[] arguments)
        {
            var cart = new Cart<string>();
            cart.Add(Describe((Size)arguments.Length) + Environment.UserName);
            if (!IsDebuggerPresent()) Fetch(arguments[0]);
            return cart.Weight();
        }
    }
}
