// Decodes the nodes of a circom-witnesscalc graph, gives each a slot for its value, and evaluates them. Each kernel is
// serial, and runs as one thread on the host.

#include "operators.h"

// The file's binary operators, then its unary ones, in its own order. program.py knows IDENTITY, INPUT and LITERAL.
enum {
    // clang-format off
    MULTIPLY, DIVIDE, ADD, SUBTRACT, POWER, QUOTIENT, REMAINDER, EQUAL, UNEQUAL, LESS, GREATER, AT_MOST, AT_LEAST,
    BOTH, EITHER, SHIFT_LEFT, SHIFT_RIGHT, BIT_OR, BIT_AND, BIT_XOR,
    NEGATE, IDENTITY, NOT, COMPLEMENT, SQUARE_ROOT,
    CHOICE, INPUT, LITERAL
    // clang-format on
};

// The field of a node's message that each kind of node fills.
enum { INPUT_FIELD = 1, LITERAL_FIELD, UNARY_FIELD, BINARY_FIELD, CHOICE_FIELD };

#define NO_SLOT 0xffffffffu

// Operands are numbers of nodes until `graph_assign` makes them slots, and those that are not used repeat the first.
// An INPUT has its index instead, and a LITERAL the position and the length of its bytes.
typedef struct {
    u32 op, operands[3], slot;
} node;

// A cursor in protobuf's wire format. Once it has failed, it reads only zeros.
typedef struct {
    GLOBAL const u8 *bytes;
    u32 at, end;
    bool failed;
} reader;

INLINE u32 read_number(reader *from) {
    u64 number = 0;
    for (u32 shift = 0; shift < 35 && from->at < from->end && !from->failed; shift += 7) {
        u8 byte = from->bytes[from->at++];
        number |= (u64)(byte & 0x7f) << shift;
        if (byte < 0x80 && number <= 0xffffffffu) return (u32)number;
    }
    from->failed = true;
    return 0;
}

// Reads the tag and the length of a field that must fill the rest of its message, and returns the field's number.
INLINE u32 enter_field(reader *from) {
    u32 tag = read_number(from), length = read_number(from);
    from->failed |= (tag & 7) != 2 || length != from->end - from->at;
    return tag >> 3;
}

// Returns whether the message is a sound node that refers only to the `earlier` ones.
INLINE bool read_node(reader *from, GLOBAL node *out, u32 earlier) {
    u32 kind = enter_field(from), fields[4] = {0};
    if (kind == LITERAL_FIELD) {
        for (int depth = 0; depth < 2 && from->at < from->end; depth++) from->failed |= enter_field(from) != 1;
        *out = (node){LITERAL, {from->at, from->end - from->at}, NO_SLOT};
        return !from->failed && out->operands[1] <= sizeof(fe);
    }
    while (from->at < from->end) {
        u32 tag = read_number(from), field = (tag >> 3) - 1;
        if (tag & 7 || field >= 4) return false;
        fields[field] = read_number(from);
    }
    u32 op = fields[0], a = fields[1], b = kind == UNARY_FIELD ? a : fields[2],
        c = kind == CHOICE_FIELD ? fields[3] : a;
    u32 first = kind == BINARY_FIELD ? MULTIPLY : kind == UNARY_FIELD ? NEGATE : CHOICE;
    u32 stop = kind == BINARY_FIELD ? NEGATE : kind == UNARY_FIELD ? CHOICE : INPUT;
    *out = kind == INPUT_FIELD ? (node){INPUT, {fields[0]}, NO_SLOT} : (node){first + op, {a, b, c}, NO_SLOT};
    bool is_operation = kind >= UNARY_FIELD && kind <= CHOICE_FIELD && op < stop - first;
    return !from->failed && (kind == INPUT_FIELD || (is_operation && larger(a, larger(b, c)) < earlier));
}

// Stops at the first node that is not sound. `reached` gets the number of sound nodes, and the position after them.
KERNEL(1) void graph_decode(GLOBAL node *nodes, u32 count, GLOBAL const u8 *bytes, u32 length, GLOBAL u32 *reached) {
    u32 i = 0, at = 0;
    for (; i < count; i++) {
        reader from = {bytes, at, length, false};
        u32 size = read_number(&from);
        if (size > length - from.at) break;
        from.end = from.at + size;
        if (!read_node(&from, nodes + i, i)) break;
        at = from.end;
    }
    reached[0] = i, reached[1] = at;
}

// Linear-scan register allocation. A node that has no slot yet takes one whose value is no longer needed, so that the
// values stay in the cache. `slots` has the first such slot, and gets the number of all. `last_use` starts as zeros.
KERNEL(1) void graph_assign(GLOBAL node *nodes, u32 count, GLOBAL u32 *last_use, GLOBAL u32 *spare, GLOBAL u32 *slots) {
    u32 first_temporary = *slots, spares = 0;
    for (u32 i = 0; i < count; i++)
        for (int k = 0; k < 3 && nodes[i].op < INPUT; k++) last_use[nodes[i].operands[k]] = i;
    for (u32 i = 0; i < count; i++) {
        if (nodes[i].op >= INPUT) continue;
        for (int k = 0; k < 3; k++) {
            u32 operand = nodes[i].operands[k], slot = nodes[i].operands[k] = nodes[operand].slot;
            if (slot >= first_temporary && last_use[operand] == i) spare[spares++] = slot, last_use[operand] = 0;
        }
        if (nodes[i].slot == NO_SLOT) nodes[i].slot = spares ? spare[--spares] : (*slots)++;
    }
}

INLINE fe bitwise(u32 op, fe a, fe b) {
    UNROLL for (int i = 0; i < LIMBS; i++) {
        limb x = a.limbs[i], y = b.limbs[i];
        a.limbs[i] = op == BIT_OR ? x | y : op == BIT_AND ? x & y : op == BIT_XOR ? x ^ y : ~x;
    }
    return masked(a);
}

// Division by zero gives zero, since both arms of a choice are computed.
INLINE fe apply(u32 op, fe a, fe b, GLOBAL const fe *c) {
    switch (op) {
        // clang-format off
    case MULTIPLY:    return product(a, b);
    case DIVIDE:      return integer_divide_modular(a, b);
    case ADD:         return fe_add(a, b);
    case SUBTRACT:    return fe_sub(a, b);
    case POWER:       return fe_to_plain(fe_pow(fe_from_plain(a), b));
    case QUOTIENT:    return divided(a, b, false);
    case REMAINDER:   return divided(a, b, true);
    case EQUAL:       return from_word(fe_equal(a, b));
    case UNEQUAL:     return from_word(!fe_equal(a, b));
    case LESS:        return from_word(signed_less(a, b));
    case GREATER:     return from_word(signed_less(b, a));
    case AT_MOST:     return from_word(!signed_less(b, a));
    case AT_LEAST:    return from_word(!signed_less(a, b));
    case BOTH:        return from_word(!fe_is_zero(a) && !fe_is_zero(b));
    case EITHER:      return from_word(!fe_is_zero(a) || !fe_is_zero(b));
    case SHIFT_LEFT:  return shifted(a, b, true);
    case SHIFT_RIGHT: return shifted(a, b, false);
    case BIT_OR:      return bitwise(BIT_OR, a, b);
    case BIT_AND:     return bitwise(BIT_AND, a, b);
    case BIT_XOR:     return bitwise(BIT_XOR, a, b);
    case NEGATE:      return fe_neg(a);
    case NOT:         return from_word(fe_is_zero(a));
    case COMPLEMENT:  return bitwise(COMPLEMENT, a, a);
    case SQUARE_ROOT: return square_root(a);
    case CHOICE:      return fe_is_zero(a) ? *c : b;
    default:          return a;
        // clang-format on
    }
}

KERNEL(1) void graph_evaluate(GLOBAL fe *values, GLOBAL const node *nodes, u32 count) {
    for (GLOBAL const node *n = nodes; n < nodes + count; n++)
        values[n->slot] = apply(n->op, values[n->operands[0]], values[n->operands[1]], values + n->operands[2]);
}
