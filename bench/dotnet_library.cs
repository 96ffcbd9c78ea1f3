// Prints data/dotnet-library.tsv from the class library that it runs on:
//     mcs -out:/tmp/library.exe bench/dotnet_library.cs && mono /tmp/library.exe
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;

static class Library {
    static readonly string[] Spaces = {
        "System", "System.Diagnostics", "System.Globalization", "System.IO", "System.IO.Compression",
        "System.IO.Pipes", "System.Net", "System.Net.Security", "System.Net.Sockets",
        "System.Reflection", "System.Runtime.InteropServices", "System.Security.AccessControl",
        "System.Security.Authentication", "System.Security.Cryptography", "System.Security.Principal",
        "System.Text.RegularExpressions", "System.Threading", "System.Threading.Tasks",
        "Microsoft.Win32",
    };

    static void PrintEnum(Type type) {
        var fields = type.GetFields(BindingFlags.Public | BindingFlags.Static)
            .Where(field => !field.IsDefined(typeof(ObsoleteAttribute), false));
        var underlying = Enum.GetUnderlyingType(type);
        bool isNamed = Spaces.Contains(type.Namespace) && fields.Count() < 70;
        if (!isNamed && underlying == typeof(int)) return;
        var members = new List<string>();
        decimal next = 0;
        foreach (var field in fields.Where(_ => isNamed)) {
            decimal value = Convert.ToDecimal(field.GetRawConstantValue());
            members.Add(value == next ? field.Name : field.Name + "=" + value);
            next = value + 1;
        }
        Console.WriteLine(string.Join("\t", type.IsDefined(typeof(FlagsAttribute), false) ? "flags" : "enum",
            type.FullName.Replace('+', '/'), underlying.Name, string.Join(" ", members)).TrimEnd());
    }

    static IEnumerable<string> Outs(Type type) {
        const BindingFlags all = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance |
            BindingFlags.Static | BindingFlags.DeclaredOnly;
        foreach (var method in type.GetMembers(all).OfType<MethodBase>()) {
            var references = method.GetParameters().Where(p => p.ParameterType.IsByRef).ToList();
            bool isGuessedOut = method.Name.StartsWith("Try") || method.Name == "Deconstruct";
            if (!(method.IsPublic || method.IsFamily) || references.All(p => (p.IsOut && !p.IsIn) == isGuessedOut))
                continue;
            int outs = references.Where(p => p.IsOut && !p.IsIn).Sum(p => 1 << p.Position);
            yield return $"out\t{type.Name}::{method.Name}/{method.GetParameters().Length}\t{outs}";
        }
    }

    static void Main() {
        Console.WriteLine("# Facts about .NET's class library, as bench/dotnet_library.cs prints them.");
        Console.WriteLine("# enum or flags, its name, its type, its members; one without a value follows the last.");
        Console.WriteLine("# out, a method and its number of parameters, a bit for each one that is out and not ref.");
        var types = new[] { typeof(object), typeof(Uri), typeof(Enumerable) }
            .SelectMany(type => type.Assembly.GetExportedTypes())
            .OrderBy(type => type.FullName, StringComparer.Ordinal).ToList();
        foreach (var type in types.Where(type => type.IsEnum)) PrintEnum(type);
        foreach (var line in types.Where(type => !type.IsImport).SelectMany(Outs).Distinct())
            Console.WriteLine(line);
    }
}
