// The kernels that evaluate a key's AIRs. program.py appends the graphs, as the three functions declared here.
//
// A launch takes the items from `first` on, and `starts` says where each trace's begin.

#include "dialect.h"

// PoCL ignores noinline, and takes many minutes over a graph that has become straight-line code. Loops keep it short.
#if defined(POCL_DEVICE_ADDRESS_BITS)
#undef UNROLL
#define UNROLL NO_UNROLL
#endif

#include "trace.h"

// A lifted row, and where its results go.
typedef struct {
    GLOBAL const fe *cells, *publics;
    u32 height_bits, row, lifted_bits;
    fe count_scale;
    GLOBAL const ext *alpha, *betas;
    GLOBAL fraction *leaves;
    GLOBAL u32 *broken_rows;
} row_view;

// A chunk's interpolant at one point.
typedef struct {
    GLOBAL const fe *cells, *publics, *basis;
    u32 height_bits, row, skip_bits;
    GLOBAL const ext *weights;
} chunk_view;

// The line through two rows of a table, at x.
typedef struct {
    GLOBAL const ext *table, *weights;
    GLOBAL const fe *publics;
    u32 chunk_bits, step;
    fe x;
} pair_view;

// The weighted sums of a graph's outputs.
typedef struct {
    ext buses, constraints;
} sums;

INLINE void evaluate_row(u32 air, row_view at);
INLINE sums evaluate_chunk(u32 air, chunk_view at, sums total);
INLINE sums evaluate_pair(u32 air, pair_view at, sums total);

// A key has tens of thousands of the steps below, and a compiler spends a millisecond or more on each that it inlines.
// So only the base field's are inlined, and only for a GPU, where most of their time would go into the call.
#if defined(ON_HOST)
#define BASE_STEP NOINLINE
#else
#define BASE_STEP INLINE
#endif

BASE_STEP fe base_add(fe a, fe b) { return fe_add(a, b); }
BASE_STEP fe base_sub(fe a, fe b) { return fe_sub(a, b); }
BASE_STEP fe base_mul(fe a, fe b) { return fe_mul(a, b); }
NOINLINE ext wide_add(ext a, ext b) { return ext_add(a, b); }
NOINLINE ext wide_sub(ext a, ext b) { return ext_sub(a, b); }
NOINLINE ext wide_scale(ext a, fe b) { return ext_scale(a, b); }
#define wide_mul ext_mul

BASE_STEP fe cell_at(GLOBAL const fe *cells, u32 height_bits, u32 column, u32 row) {
    return cells[(column << height_bits) + (row & ((1u << height_bits) - 1))];
}

NOINLINE fe interpolate(GLOBAL const fe *cells, u32 height_bits, u32 column, u32 row, GLOBAL const fe *basis,
                        u32 skip_bits) {
    u64 sum = 0;
    cells += column << height_bits;
    UNROLL_BY_4 for (u32 y = 0; y < 1u << skip_bits; y++)
        sum = add_to_wide(sum, basis[y], cells[(row + y) & ((1u << height_bits) - 1)]);
    return fe_of_wide(sum);
}

NOINLINE ext on_line(GLOBAL const ext *pair, u32 step, fe x) {
    return ext_add(pair[0], ext_scale(ext_sub(pair[step], pair[0]), x));
}

#define row_cell(column, rotation) cell_at(at.cells, at.height_bits, column, at.row + rotation)
#define chunk_cell(column, rotation)                                                                                   \
    interpolate(at.cells, at.height_bits, column, at.row + rotation, at.basis, at.skip_bits)
#define pair_cell(column) on_line(at.table + (column << at.chunk_bits), at.step, at.x)

NOINLINE ext add_scaled(ext sum, GLOBAL const ext *weight, fe value) { return ext_add(sum, ext_scale(*weight, value)); }
NOINLINE ext add_product(ext sum, GLOBAL const ext *weight, ext value) { return ext_add(sum, ext_mul(*weight, value)); }

BASE_STEP void check_constraint(GLOBAL u32 *broken_row, u32 row, fe value) {
    if (!fe_is_zero(value)) global_min(broken_row, row);
}

NOINLINE void write_leaf(GLOBAL fraction *leaf, fe count, fe count_scale, ext denominator) {
    leaf->p = ext_of(fe_mul(count, count_scale));
    leaf->q = denominator;
}

// Writes LogUp's leaves, and notes the first row on which each constraint is broken.
KERNEL(128) RESIDENT(4) void write_leaves(GLOBAL const trace *traces, GLOBAL const u32 *starts, u32 trace_count,
                                          GLOBAL const fe *cells, GLOBAL const fe *publics, u32 skip_bits,
                                          GLOBAL const ext *alpha, GLOBAL const ext *betas, GLOBAL fraction *leaves,
                                          GLOBAL u32 *broken_rows, u32 first, u32 count) {
    FOR_GRID (i, count) {
        u32 owner = owner_of(starts, trace_count, first + i);
        trace own = traces[owner];
        row_view at = {cells + own.cells,
                       publics + own.publics,
                       own.height_bits,
                       first + i - starts[owner],
                       own.chunk_bits + skip_bits,
                       own.count_scale,
                       alpha,
                       betas,
                       leaves + own.leaves,
                       broken_rows + own.constraints};
        evaluate_row(own.air, at);
    }
}

// The first round, in the base field. Neighbouring lanes read the same chunks, each at its own one of `points` points,
// and together leave a row of the buses' sums and then the constraints'.
KERNEL(128) RESIDENT(4) void skip_round(GLOBAL const trace *traces, GLOBAL const u32 *starts, u32 trace_count,
                                        GLOBAL const fe *cells, GLOBAL const fe *publics, u32 skip_bits,
                                        GLOBAL const fe *bases, u32 points, GLOBAL const ext *output_weights,
                                        GLOBAL const ext *weights, GLOBAL ext *partials, u32 first, u32 count) {
    FOR_GRID (i, count) {
        u32 share = (first + i) / points, point = (first + i) % points, owner = owner_of(starts, trace_count, share);
        trace own = traces[owner];
        chunk_view at = {
            cells + own.cells, publics + own.publics,       bases + (point << skip_bits), own.height_bits, 0,
            skip_bits,         output_weights + own.weights};
        sums total = {ext_zero(), ext_zero()}, start = {at.weights[0], ext_zero()};
        for (u32 chunk = share - starts[owner]; chunk >> own.chunk_bits == 0;
             chunk += starts[owner + 1] - starts[owner]) {
            at.row = chunk << skip_bits;
            sums row = evaluate_chunk(own.air, at, start);
            total.buses = add_product(total.buses, weights + own.chunks + chunk, row.buses);
            total.constraints = add_product(total.constraints, weights + own.chunks + chunk, row.constraints);
        }
        partials[2 * share * points + point] = total.buses;
        partials[(2 * share + 1) * points + point] = total.constraints;
    }
}

// A later round, at the points 1, 2, ... `factors` are what the first round has left of the weights of the two sums.
KERNEL(128) RESIDENT(4) void table_round(GLOBAL const trace *traces, GLOBAL const u32 *starts, u32 trace_count,
                                         GLOBAL const ext *tables, GLOBAL const fe *publics, u32 round, u32 points,
                                         GLOBAL const ext *output_weights, GLOBAL const ext *weights,
                                         GLOBAL const ext *factors, GLOBAL ext *partials, u32 first, u32 count) {
    FOR_GRID (i, count) {
        u32 share = (first + i) / points, point = (first + i) % points, owner = owner_of(starts, trace_count, share);
        trace own = traces[owner];
        u32 step = round < own.chunk_bits ? 1u << round : 0, pairs = step ? 1u << (own.chunk_bits - round - 1) : 1;
        pair_view at = {tables, output_weights + own.weights,   publics + own.publics, own.chunk_bits,
                        step,   fe_from_plain(fe_of(point + 1))};
        sums total = {ext_zero(), ext_zero()}, start = {at.weights[0], ext_zero()};
        for (u32 pair = share - starts[owner]; pair < pairs; pair += starts[owner + 1] - starts[owner]) {
            at.table = tables + own.table + 2 * pair * step;
            GLOBAL const ext *ends = weights + own.chunks + 2 * pair * step;
            ext weight = step ? on_line(ends, step, at.x) : ext_scale(*ends, at.x);
            sums row = evaluate_pair(own.air, at, start);
            total.buses = ext_add(total.buses, ext_mul(weight, row.buses));
            total.constraints = ext_add(total.constraints, ext_mul(weight, row.constraints));
        }
        partials[first + i] = add_product(ext_mul(factors[0], total.buses), factors + 1, total.constraints);
    }
}
