using System;
using System.Collections.Generic;
using System.Text;

namespace Calc.Syntax {
    enum Kind { Number, Name, Plus = '+', Minus = '-', Star = '*', Slash = '/', Open = '(', Close = ')', End = -1 }
    struct Token { public Kind Kind; public string Text; }

    abstract class Node {
        public abstract T Accept<T>(IVisitor<T> visitor);
        public interface IVisitor<out T> { T Leaf(Leaf leaf); T Pair(Pair pair); }
        public sealed class Leaf : Node { public object Value; public override T Accept<T>(IVisitor<T> v) => v.Leaf(this); }
        public sealed class Pair : Node { public Node A, B; public Kind Sign; public override T Accept<T>(IVisitor<T> v) => v.Pair(this); }
    }

    class SyntaxError : Exception { public SyntaxError(Token at) : base($"unexpected {at.Kind,8} '{at.Text}'") { } }

    class Parser {
        readonly IEnumerator<Token> tokens;
        public Parser(string text) { (tokens = Scan(text)).MoveNext(); }

        static IEnumerator<Token> Scan(string text) {
            int at = 0;
            while (at < text.Length) {
                char c = text[at++];
                switch (c) {
                case ' ': case '\t': continue;
                case '+': case '-': case '*': case '/': case '(': case ')':
                    yield return new Token { Kind = (Kind)c, Text = c.ToString() };
                    break;
                default:
                    var word = new StringBuilder().Append(c);
                    while (at < text.Length && (char.IsLetterOrDigit(text[at]) || text[at] == '.')) word.Append(text[at++]);
                    yield return new Token { Kind = c >= '0' && c <= '9' ? Kind.Number : Kind.Name, Text = word.ToString() };
                    break;
                }
            }
            while (true) yield return new Token { Kind = Kind.End };
        }

        Token Take() { var token = tokens.Current; tokens.MoveNext(); return token; }

        public Node Parse(int level = 0) {
            if (level == 2) {
                Token token = Take();
                if (token.Kind == Kind.Open) { try { return Parse(); } finally { Take(); } }
                if (token.Kind > Kind.Name || token.Kind < 0) throw new SyntaxError(token);
                return new Node.Leaf { Value = token.Kind == Kind.Name ? (object)token.Text : double.Parse(token.Text) };
            }
            Node left = Parse(level + 1);
        again:
            Kind next = tokens.Current.Kind;
            if (level == 0 ? next != Kind.Plus && next != Kind.Minus : next != Kind.Star && next != Kind.Slash) return left;
            left = new Node.Pair { A = left, Sign = Take().Kind, B = Parse(level + 1) };
            goto again;
        }
    }

    class Evaluator : Dictionary<string, double>, Node.IVisitor<double?> {
        public double? Leaf(Node.Leaf leaf) {
            if (leaf.Value is double number) return number;
            return TryGetValue((string)leaf.Value, out var value) ? value : (double?)null;
        }
        double? Node.IVisitor<double?>.Pair(Node.Pair p) {
            double? a = p.A.Accept(this), b = p.B.Accept(this);
            return p.Sign == Kind.Plus ? a + b : p.Sign == Kind.Minus ? a - b : p.Sign == Kind.Star ? a * b : b == 0 ? null : a / b;
        }
        static int Main() {
            var values = new Evaluator { ["x"] = 4 };
            foreach (string line in "1 + 2 * (x - 1);y + 1;3 / 0;2 * * 2;8 / x / 2".Split(';')) {
                try { Console.WriteLine(new Parser(line).Parse().Accept(values)?.ToString("F2") ?? "none"); }
                catch (SyntaxError e) { Console.WriteLine(e.Message); }
            }
            return 0;
        }
    }
}
