using System;
using System.Collections.Generic;

static class Program {
    static string Pick(long n) => "long";
    static string Pick<T>(IList<T> list) => "list of " + typeof(T).Name;
    static string Pick(params object[] all) => "many";

    static void Main() {
        foreach (dynamic value in new object[] { 3, 2.5m, "text", new[] { 'a' }, DayOfWeek.Monday }) {
            Console.WriteLine(Pick(value));
            try {
                Console.WriteLine(value + 1);
                Console.WriteLine(value.Length);
            } catch (Exception e) { Console.WriteLine(e.Message); }
        }
    }
}
