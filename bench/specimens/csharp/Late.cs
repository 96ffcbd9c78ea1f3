using System;
using System.Linq.Expressions;

static class Late {
    static void Main() {
        int limit = 3;
        Expression<Func<string, bool>> isLong = s => s.Trim().Length > limit;
        Console.WriteLine(isLong.Compile()(" four ") + " " + isLong.Body.NodeType);
    }
}
