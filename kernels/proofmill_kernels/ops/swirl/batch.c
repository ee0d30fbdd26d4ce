// The steps of the batched constraint sumcheck that are the same for every AIR. constraints.h has the others.
//
// Tables and their weights are folded in place: after j rounds, row i lies at i 2^j.

#include "trace.h"

// One use of a graph's node, in an interaction or as a constraint. See Outputs.terms in air.py.
typedef struct {
    u32 is_constraint, exponent; // of lambda, or else of beta
    fe factor;
    u32 mu_exponent;
    u32 block, block_bits; // an interaction's leaves are that block among those of their size
} term;

// Each trace's eq of as many coordinates as it has bits of chunks.
KERNEL(128) void chunk_weights(GLOBAL const trace *traces, GLOBAL const u32 *starts, u32 trace_count,
                               GLOBAL const ext *point, GLOBAL ext *out, u32 count) {
    FOR_GRID (i, count) {
        u32 owner = owner_of(starts, trace_count, i);
        out[i] = eq_at(point, traces[owner].chunk_bits, i - starts[owner]);
    }
}

// Adds up the terms of each output of each graph, so that a row takes one product for a node, however often it is used.
KERNEL(128) void output_weights(GLOBAL const term *terms, GLOBAL const u32 *starts, GLOBAL const ext *beta,
                                GLOBAL const ext *lambda, GLOBAL const ext *mu, GLOBAL const ext *xi, u32 leaf_bits,
                                GLOBAL ext *out, u32 count) {
    FOR_GRID (i, count) {
        ext sum = ext_zero();
        for (u32 k = starts[i]; k < starts[i + 1]; k++) {
            term use = terms[k];
            ext weight =
                ext_mul(ext_pow(use.is_constraint ? *lambda : *beta, use.exponent), ext_pow(*mu, use.mu_exponent));
            if (!use.is_constraint)
                weight = ext_mul(weight, eq_at(xi + use.block_bits, leaf_bits - use.block_bits, use.block));
            sum = ext_add(sum, ext_scale(weight, use.factor));
        }
        out[i] = sum;
    }
}

// The sum of two products of polynomials. Each of `factors` has `size` coefficients, and each of `sums` has `length`.
KERNEL(64) void multiply_polynomials(GLOBAL const ext *factors, u32 size, GLOBAL const ext *sums, u32 length,
                                     GLOBAL ext *out) {
    FOR_GRID (i, size + length - 1) {
        ext sum = ext_zero();
        for (u32 k = 0; k < 2 * size; k++) {
            u32 which = k / size, other = i - k % size;
            if (other < length) sum = ext_add(sum, ext_mul(factors[k], sums[which * length + other]));
        }
        out[i] = sum;
    }
}

// Makes the tables, by replacing each chunk of cells with its interpolant's value at the point of this basis.
KERNEL(256) void fold_cells(GLOBAL const trace *traces, GLOBAL const u32 *starts, u32 trace_count,
                            GLOBAL const fe *cells, GLOBAL const ext *basis, u32 skip_bits, GLOBAL ext *tables,
                            u32 count) {
    FOR_GRID (i, count) {
        trace own = traces[owner_of(starts, trace_count, i)];
        u32 place = (i - own.table) >> own.chunk_bits, chunk = i - own.table - (place << own.chunk_bits);
        u32 column = smaller(place / own.rotations, own.width), rotation = place - column * own.rotations;
        GLOBAL const fe *source = cells + own.cells + (column << own.height_bits);
        ext sum = ext_zero();
        for (u32 y = 0, row = (chunk << skip_bits) + rotation; y < 1u << skip_bits; y++, row++)
            sum = ext_add(sum, ext_scale(basis[y], source[row & ((1u << own.height_bits) - 1)]));
        tables[i] = sum;
    }
}

// Binds one more variable of each table and its weights. A trace that has none left only has its weight multiplied.
KERNEL(256) void fold_tables(GLOBAL const trace *traces, GLOBAL const u32 *starts, u32 trace_count, GLOBAL ext *tables,
                             GLOBAL ext *weights, u32 round, GLOBAL const ext *x, u32 count) {
    FOR_GRID (i, count) {
        u32 owner = owner_of(starts, trace_count, i);
        trace own = traces[owner];
        if (round >= own.chunk_bits) {
            weights[own.chunks] = ext_mul(weights[own.chunks], *x);
            continue;
        }
        u32 entry = (i - starts[owner]) << (round + 1), entries = table_width(own) << own.chunk_bits;
        GLOBAL ext *pair = entry < entries ? tables + own.table + entry : weights + own.chunks + entry - entries;
        pair[0] = ext_fold(pair[0], pair[1u << round], *x);
    }
}
