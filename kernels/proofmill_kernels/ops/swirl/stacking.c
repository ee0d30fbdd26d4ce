// The stacked reduction, from claims about each trace's columns to claims about the stacked ones.
//
// A column that is shorter than a chunk is spread over one with zeros, as in the commitment.

#include "trace.h"

INLINE u32 spread_bits(trace own, u32 skip_bits) { return skip_bits - smaller(own.height_bits, skip_bits); }

// What a row of a column counts toward the column's opening: the sum over the lifted rows that repeat it.
INLINE ext row_weight(trace own, u32 row, GLOBAL const ext *basis, u32 skip_bits, GLOBAL const ext *weights) {
    ext sum = ext_zero();
    for (u32 y = row & ((1u << skip_bits) - 1); y >> skip_bits == 0; y += 1u << own.height_bits)
        sum = ext_add(sum, basis[y]);
    return ext_mul(sum, weights[own.chunks + (row >> skip_bits)]);
}

// A trace's columns have the same weights but for their `scales`, so the first round needs only their combination.
KERNEL(256) void combine_rows(GLOBAL const trace *traces, GLOBAL const u32 *starts, u32 trace_count,
                              GLOBAL const fe *cells, u32 skip_bits, GLOBAL const ext *scales, GLOBAL const ext *basis,
                              GLOBAL const ext *weights, GLOBAL const ext *lambda, GLOBAL ext *combined,
                              GLOBAL ext *row_weights, u32 count) {
    FOR_GRID (i, count) {
        trace own = traces[owner_of(starts, trace_count, i >> skip_bits)];
        u32 place = i - (own.chunks << skip_bits), row = place >> spread_bits(own, skip_bits);
        ext sum = ext_zero(), weight = ext_zero();
        if (row << spread_bits(own, skip_bits) == place) {
            for (u32 column = 0; column < own.width; column++) {
                fe cell = cells[own.cells + (column << own.height_bits) + row];
                sum = ext_add(sum, ext_scale(scales[own.columns + column], cell));
            }
            weight = row_weight(own, row, basis, skip_bits, weights);
            u32 previous = (row - 1) & ((1u << own.height_bits) - 1);
            if (own.rotations == 2)
                weight = ext_add(weight, ext_mul(*lambda, row_weight(own, previous, basis, skip_bits, weights)));
        }
        combined[i] = sum;
        row_weights[i] = weight;
    }
}

// The first round of the sumcheck of a b, whose variable stands for a whole chunk: its values at `points` points.
KERNEL(128) void chunk_product_round(GLOBAL const ext *a, GLOBAL const ext *b, u32 chunks, u32 skip_bits,
                                     GLOBAL const fe *bases, u32 points, GLOBAL ext *partials, u32 lanes) {
    FOR_GRID (lane, lanes) {
        GLOBAL const fe *basis = bases + (lane % points << skip_bits);
        ext sum = ext_zero();
        for (u32 chunk = lane / points; chunk < chunks; chunk += lanes / points) {
            ext left = ext_zero(), right = ext_zero();
            for (u32 y = 0; y < 1u << skip_bits; y++) {
                left = ext_add(left, ext_scale(a[(chunk << skip_bits) + y], basis[y]));
                right = ext_add(right, ext_scale(b[(chunk << skip_bits) + y], basis[y]));
            }
            sum = ext_add(sum, ext_mul(left, right));
        }
        partials[lane] = sum;
    }
}

// Stacks the columns and their weights as the first round leaves them, with one entry for each chunk.
KERNEL(256) void stack_chunks(GLOBAL const trace *traces, GLOBAL const u32 *starts, u32 trace_count,
                              GLOBAL const fe *cells, u32 skip_bits, GLOBAL const ext *scales, GLOBAL const u32 *places,
                              GLOBAL const ext *basis, GLOBAL const ext *weights, GLOBAL ext *stack,
                              GLOBAL ext *stack_weights, u32 count) {
    FOR_GRID (i, count) {
        u32 owner = owner_of(starts, trace_count, i), entry = i - starts[owner];
        trace own = traces[owner];
        u32 column = own.columns + (entry >> own.chunk_bits), chunk = entry & ((1u << own.chunk_bits) - 1);
        u32 spread = spread_bits(own, skip_bits), bits = skip_bits - spread;
        ext sum = ext_zero();
        for (u32 y = 0; y < 1u << bits; y++)
            sum = ext_add(sum, ext_scale(basis[y << spread], cells[own.cells + (entry << bits) + y]));
        stack[places[column] + chunk] = sum;
        stack_weights[places[column] + chunk] = ext_mul(scales[column], weights[own.chunks + chunk]);
    }
}
