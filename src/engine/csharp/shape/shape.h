/* The passes on nested statements. */
#pragma once

#include "engine/csharp/tree.h"

/* statements.c. Tidies what the structurer gave, and finds C#'s own statements in it. */
void cs_shape(Routine *routine);

/* constructs.c. Each looks at the last statement of a list, and may fold earlier ones into it. */
void cs_find_using(Routine *routine, StatementVec *list);
void cs_find_lock(Routine *routine, StatementVec *list);
void cs_find_for(Routine *routine, StatementVec *list);
void cs_find_foreach(Routine *routine, StatementVec *list);

/* fixed.c */
void cs_find_fixed(Routine *routine, StatementVec *list);

/* constructors.c. Takes out a constructor's call of another, and a finalizer's. */
void cs_find_chain(Routine *routine);

/* jumps.c. Ends each case with a jump, and fails if a goto cannot see its label. */
void cs_settle_jumps(Routine *routine);

/* typing.c. Gives every expression its type in C#, with the casts that keep its meaning. */
void cs_add_types(Routine *routine);
/* As its natural type; and as exactly this one, perhaps by a cast that is marked as implicit. */
Expr *cs_typed(Routine *routine, Expr *expr);
Expr *cs_typed_as(Routine *routine, Expr *expr, const CilType *type);

/* conversions.c and arithmetic.c, on expressions that have their types. */
Expr *cs_convert(Routine *routine, Expr *expr, const CilType *type);
Expr *cs_cast(Routine *routine, Expr *expr, const CilType *type, bool is_implicit);
/* Without the cast that an assignment would do by itself. */
Expr *cs_loosen(Expr *expr);
Expr *cs_place_at(Routine *routine, Expr *address);
Expr *cs_numeric(Routine *routine, Expr *expr);
Expr *cs_type_conversion(Routine *routine, const Expr *conversion, Expr *value);
Expr *cs_type_binary(Routine *routine, Expr *binary);
Expr *cs_type_unary(Routine *routine, Expr *unary);
/* An index or a length, which C# takes in any size. */
Expr *cs_as_index(Routine *routine, Expr *expr);

/* calls.c */
Expr *cs_type_member(Routine *routine, Expr *expr);

/* declare.c. Names the variables, and declares each in the smallest block that it can be in. */
void cs_declare(Routine *routine);
