using System;
using System.Collections.Generic;
using System.Linq.Expressions;

class Money : IComparable {
    public readonly decimal Amount;
    public Money(decimal amount) { Amount = amount; }
    public static bool operator ==(Money a, Money b) => (object)a == null ? (object)b == null : a.Equals(b);
    public static bool operator !=(Money a, Money b) => !(a == b);
    public static Money operator *(Money a, int n) => new Money(a.Amount * n);
    public static Money operator ++(Money a) => new Money(a.Amount + 0.01m);
    public override bool Equals(object o) => (o as Money)?.Amount == Amount;
    public override int GetHashCode() => Amount.GetHashCode();
    public int CompareTo(object o) => Amount.CompareTo(((Money)o).Amount);
    public override string ToString() => Amount.ToString();
}

class Account {
    protected readonly List<string> log = new List<string> { "opened" };
    public Account(string owner) { Open(owner); }
    protected virtual void Open(string owner) { log.Add(owner); }
    public string Kind() => "plain";
    public string Log => string.Join("/", log);
}

class Savings : Account {
    readonly string rate = "2%";
    public Savings(string owner) : base(owner?.ToUpper() ?? "nobody") { }
    protected override void Open(string owner) { base.Open(owner + rate); }
    public new string Kind() => "savings of " + base.Kind();
}

static class Program {
    static string Describe(object o) {
        if (o is int n) return n > 5 ? "large" : "int" + n;
        if (o is string s) return s;
        return o == null ? "null" : o is Enum ? "enum" : o.GetType().Name;
    }

    static void Main() {
        Money m = new Money(19.99m);
        m++; m *= 3;
        Console.WriteLine(m + " " + (m == new Money(60m)) + (m != null) + ReferenceEquals(m, null));
        var savings = new Savings("ann");
        Console.WriteLine(savings.Log + savings.Kind() + ((Account)savings).Kind() + new Savings(null).Log);
        foreach (var o in new object[] { 7, 2, "s", null, DayOfWeek.Friday, 2.5f, 'c', (byte)1 }) Console.Write(Describe(o) + " ");
        DateTime? day = new DateTime(2020, 2, 28) + TimeSpan.FromDays(2);
        Console.WriteLine(day?.DayOfWeek + " " + (day.Value.Month == 3 ? decimal.MaxValue : 0));
        try { checked { byte b = 250; for (;;) b += 2; } } catch (OverflowException) { Console.WriteLine("full"); }
    }
}
