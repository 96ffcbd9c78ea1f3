/* The operations of two values. Overflow wraps, also where it would throw. */
#include "engine/unpack/managed/machine.h"

static Value compared(IlSign sign, int order) {
    return value_int(sign == IL_EQUAL      ? order == 0
                     : sign == IL_UNEQUAL  ? order != 0
                     : sign == IL_LESS     ? order < 0
                     : sign == IL_AT_LEAST ? order >= 0
                     : sign == IL_GREATER  ? order > 0
                                           : order <= 0);
}

static Value combine_reals(IlSign sign, double a, double b) {
    if (sign >= IL_EQUAL) return compared(sign, COMPARE(a, b));
    if (sign > IL_DIVIDE || (sign == IL_DIVIDE && b == 0)) return UNKNOWN;
    return (Value){VALUE_REAL, .real = sign == IL_ADD        ? a + b
                                       : sign == IL_SUBTRACT ? a - b
                                       : sign == IL_MULTIPLY ? a * b
                                                             : a / b};
}

static Value combine_others(IlSign sign, Value left, Value right) {
    if (left.kind == VALUE_POINTER && value_is_integer(right) &&
        (sign == IL_ADD || sign == IL_SUBTRACT)) {
        left.offset +=
            (uint32_t)(sign == IL_ADD ? (uint64_t)right.number : -(uint64_t)right.number);
        return left;
    }
    if (sign == IL_XOR && (left.kind ? left : right).marks & WAS_DATA)
        return (Value){VALUE_UNKNOWN, WAS_XORED};
    if (left.kind != right.kind || !left.kind) return UNKNOWN;
    if (left.kind == VALUE_REAL) return combine_reals(sign, left.real, right.real);
    if (sign < IL_EQUAL) return UNKNOWN;
    return compared(sign, left.object == right.object ? COMPARE(left.offset, right.offset)
                          : left.object               ? 1
                                                      : -1);
}

Value value_combine(const IlOperation *operation, Value left, Value right) {
    IlSign sign = operation->sign;
    if (!value_is_integer(left) || !value_is_integer(right))
        return combine_others(sign, left, right);
    bool is_shift = sign == IL_SHIFT_LEFT || sign == IL_SHIFT_RIGHT,
         is_long = left.kind == VALUE_LONG || (!is_shift && right.kind == VALUE_LONG),
         is_unsigned = operation->is_unsigned;
    uint64_t mask = is_long || !is_unsigned ? UINT64_MAX : UINT32_MAX,
             a = (uint64_t)left.number & mask, b = (uint64_t)right.number & mask, result;
    unsigned marks = left.marks | right.marks, count = b & (is_long ? 63 : 31);
    switch (sign) {
    case IL_ADD: result = a + b; break;
    case IL_SUBTRACT: result = a - b; break;
    case IL_MULTIPLY: result = a * b; break;
    case IL_DIVIDE:
    case IL_REMAINDER:
        if (!b || (!is_unsigned && left.number == INT64_MIN)) return UNKNOWN;
        result = is_unsigned ? a / b : (uint64_t)(left.number / right.number);
        if (sign == IL_REMAINDER) result = a - result * b;
        break;
    case IL_AND: result = a & b; break;
    case IL_OR: result = a | b; break;
    case IL_XOR: result = a ^ b, marks |= WAS_XORED; break;
    case IL_SHIFT_LEFT: result = a << count; break;
    case IL_SHIFT_RIGHT:
        result = is_unsigned ? a >> count : (uint64_t)(left.number >> count);
        break;
    default:
        return compared(sign, is_unsigned ? COMPARE(a, b) : COMPARE(left.number, right.number));
    }
    if (marks & WAS_DATA && sign != IL_AND) marks |= WAS_COMPUTED;
    return (Value){is_long ? VALUE_LONG : VALUE_INT, (uint8_t)marks,
                   .number = is_long ? (int64_t)result : (int32_t)result};
}
