// The element-wise steps of a Groth16 proof, over the scalar field. Each takes several proofs' vectors end to end.

#include "layout.h"

#define WIDE 255
#define FACTORS 4       // r, s, 1 and 1
#define EXTRA_SIGNALS 3 // the first factors, which follow a witness's signals

// Says where the parts of a witness lie, in elements from the start of its batch. See witness.py.
typedef struct {
    u32 values; // or 0 for a blank, which only fills the batch up
    u32 layout;
    u32 small; // or 0 if `values` has every signal
    u32 positions, wide;
    u32 unused[3];
} descriptor;

// The rank of a number among the sorted numbers, which include it.
INLINE u32 rank_among(GLOBAL const u32 *sorted, u32 count, u32 number) {
    u32 rank = 0;
    for (u32 step; (step = count / 2) > 0; count -= step)
        if (sorted[rank + step] <= number) rank += step;
    return rank;
}

// Returns false if the signal is not below the modulus.
INLINE bool load_signal(fe *value, GLOBAL const fe *batch, descriptor witness, u32 signal) {
    *value = fe_zero();
    if (!witness.values) return true;
    if (witness.small) {
        value->words[0] = ((GLOBAL const u8 *)(batch + witness.small))[signal];
        if (value->words[0] != WIDE) return fe_decode(value, 0);
        signal = rank_among((GLOBAL const u32 *)(batch + witness.positions), witness.wide, signal);
    }
    *value = batch[witness.values + signal];
    return fe_decode(value, witness.layout);
}

// Decodes and range-checks a batch, which starts with each witness's factors and then its descriptor, into rows of
// `length` elements. Each witness gets a report of 2 + `leading` plain elements, all ones beforehand: its first bad
// signal, its r, and its leading signals.
KERNEL(256) void witnesses_decode(GLOBAL const fe *batch, GLOBAL fe *rows, u32 count, u32 length, GLOBAL fe *reports,
                                  u32 leading) {
    u32 signals = length - EXTRA_SIGNALS;
    GLOBAL const descriptor *descriptors = (GLOBAL const descriptor *)(batch + FACTORS * (count / length));
    FOR_GRID (i, count) {
        u32 item = i / length, signal = i % length;
        GLOBAL fe *report = reports + item * (2 + leading);
        fe value;
        if (signal >= signals) {
            value = fe_from_plain(batch[FACTORS * item + signal - signals]);
        } else if (!load_signal(&value, batch, descriptors[item], signal)) {
            global_min(report->words, signal);
            value = fe_zero();
        }
        rows[i] = value;
        if (signal < leading || signal == signals) report[signal < leading ? 2 + signal : 1] = fe_to_plain(value);
    }
}

// Transposes each constraint's a and b, which lie side by side, into the columns a, b and a b in bit-reversed order.
// Every proof's column a comes first, then every b, and then every a b.
KERNEL(256) void groth16_columns(GLOBAL const fe *rows, GLOBAL fe *columns, u32 count, u32 size_bits) {
    FOR_GRID (i, count) {
        u32 size = 1u << size_bits;
        GLOBAL fe *out = columns + (i & ~(size - 1)) + reversed(i & (size - 1), size_bits);
        fe a = rows[2 * i], b = rows[2 * i + 1];
        out[0] = a;
        out[count] = b;
        out[2 * count] = fe_mul(a, b);
    }
}

// Computes a b - c in natural order, from bit-reversed columns that still lack the inverse NTT's factor `scale`.
KERNEL(256) void groth16_quotient(GLOBAL const fe *columns, GLOBAL fe *out, u32 count, u32 size_bits,
                                  GLOBAL const fe *scale) {
    FOR_GRID (i, count) {
        u32 row = i & ((1u << size_bits) - 1);
        fe difference = fe_sub(fe_mul(fe_mul(columns[i], columns[count + i]), *scale), columns[2 * count + i]);
        out[i - row + reversed(row, size_bits)] = fe_mul(difference, *scale);
    }
}

// Computes (c - a factors[0]) factors[1], which quotient.py makes the quotient's coefficients.
KERNEL(256) void groth16_coefficients(GLOBAL const fe *columns, GLOBAL fe *out, u32 count, GLOBAL const fe *factors) {
    FOR_GRID (i, count) out[i] = fe_mul(fe_sub(columns[2 * count + i], fe_mul(columns[i], factors[0])), factors[1]);
}
