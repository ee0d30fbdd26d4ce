// Multiplies a sparse matrix in CSR form by vectors. Rows are cut into short runs, whose sums are then summed in runs,
// so that no thread gets a long row to itself. `starts` says where each run begins, and has one entry more than there
// are runs.

#include "layout.h"
#include "naf.h"

// out[vector runs + run] = the sum of coefficients[k] vectors[vector length + columns[k]] over the run.
KERNEL(256) void sparse_products(GLOBAL fe *out, u32 count, GLOBAL const u32 *starts, u32 runs,
                                 GLOBAL const fe *vectors, u32 length, GLOBAL const u32 *columns,
                                 GLOBAL const fe *coefficients) {
    FOR_GRID (i, count) {
        GLOBAL const fe *vector = vectors + i / runs * length;
        fe sum = fe_zero();
        for (u32 k = starts[i % runs], stop = starts[i % runs + 1]; k < stop; k++)
            sum = fe_add(sum, fe_mul(coefficients[k], vector[columns[k]]));
        out[i] = sum;
    }
}

KERNEL(256) void sparse_sums(GLOBAL fe *out, u32 count, GLOBAL const u32 *starts, u32 runs, GLOBAL const fe *vectors,
                             u32 length) {
    FOR_GRID (i, count) {
        GLOBAL const fe *vector = vectors + i / runs * length;
        fe sum = fe_zero();
        for (u32 k = starts[i % runs], stop = starts[i % runs + 1]; k < stop; k++) sum = fe_add(sum, vector[k]);
        out[i] = sum;
    }
}

// Recodes plain coefficients for sparse_points.c. One above r / 2 counts as negative, so -1 is as short as 1. The NAF
// of k is (3 k - k) / 2, bit by bit. `first` is the index of coefficients[0] among all the caller's.
KERNEL(256) void sparse_recode(GLOBAL const fe *coefficients, GLOBAL naf *out, u32 count, GLOBAL u32 *error_flag,
                               u32 first) {
    FOR_GRID (i, count) {
        fe single = coefficients[i];
        if (!fe_is_reduced(single)) report_flaw(error_flag, first + i, FLAW_NOT_REDUCED);
        bool is_negative = integer_less(fe_half_modulus(), single);
        if (is_negative) single = fe_neg(single);
        fe triple = single;
        integer_add(&triple, single);
        integer_add(&triple, single);
        integer_take_bits(&single, 1);
        integer_take_bits(&triple, 1);
        UNROLL for (int word = 0; word < NAF_WORDS; word++) {
            out[i].nonzero[word] = triple.words[word] ^ single.words[word];
            out[i].negative[word] = is_negative ? triple.words[word] : single.words[word];
        }
    }
}
