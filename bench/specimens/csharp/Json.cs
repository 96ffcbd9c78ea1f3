using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Text;
using System.Text.RegularExpressions;

class Json {
    string text; int at;
    char Now => at < text.Length ? text[at] : '\0';

    object Value() {
        while (char.IsWhiteSpace(Now)) at++;
        switch (text[at++]) {
        case '[': { var list = new ArrayList(); if (Now != ']') do list.Add(Value()); while (text[at++] == ','); else at++; return list; }
        case '{': {
            var map = new SortedDictionary<string, object>();
            do { var key = (string)Value(); at++; map[key] = Value(); } while (text[at++] != '}');
            return map;
        }
        case '"':
            var b = new StringBuilder();
            for (char c; (c = text[at++]) != '"'; b.Append(c))
                if (c == '\\')
                    switch (c = text[at++]) {
                    case 'n': c = '\n'; break;
                    case 'u': c = (char)int.Parse(text.Substring((at += 4) - 4, 4), NumberStyles.HexNumber); break;
                    }
            return b.ToString();
        default:
            string word = Regex.Match(text.Substring(--at), @"^[\w.+-]+", RegexOptions.IgnoreCase | RegexOptions.Singleline).Value;
            at += word.Length;
            switch (word) { case "true": return true; case "false": return false; case "null": return null; }
            long whole;
            return long.TryParse(word, out whole) ? whole : (object)double.Parse(word, CultureInfo.InvariantCulture);
        }
    }

    static void Write(object o, StringBuilder b) {
        var map = o as IDictionary;
        if (map != null) foreach (DictionaryEntry e in map) { b.AppendFormat("{0}=", e.Key); Write(e.Value, b); }
        else if (o is IEnumerable && !(o is string)) foreach (var item in (IEnumerable)o) Write(item, b.Append('*'));
        else b.Append(o ?? "nil").Append(o is long && (long)o > 1L << 33 ? '!' : ';');
    }

    static void Main() {
        var b = new StringBuilder();
        Write(new Json { text = "{\"a\": [1, 2.5, [], 99999999999], \"\\u0041\": {\"b\": null, \"c\": true}}" }.Value(), b);
        Console.WriteLine(Regex.Replace(b.ToString(), @"\d", m => m.Index % 2 == 0 ? m.Value : "#"));
    }
}
