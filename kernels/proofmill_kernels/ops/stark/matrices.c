// Loads, rearranges and reads the matrices of a STARK commitment, which are column-major on the device.

#include "layout.h"

#define TILE_SIDE 64
#define INSTRUCTION_WORDS 8
#define PC_STEP 4

INLINE fe checked(fe value, u32 layout, GLOBAL u32 *error_flag, u32 index) {
    if (fe_decode(&value, layout)) return value;
    report_flaw(error_flag, index, FLAW_NOT_REDUCED);
    return fe_zero();
}

// Decodes cells that keep their order. `first` numbers them in errors.
KERNEL(256) void load_cells(GLOBAL const fe *source, GLOBAL fe *target, u32 count, u32 layout, GLOBAL u32 *error_flag,
                            u32 first) {
    UNROLL_BY_4 FOR_GRID (i, count)
        target[i] = checked(source[i], layout, error_flag, first + i);
}

// Decodes and transposes `rows` rows, from row `first` on, into columns of `height`. Each block transposes one square
// tile through shared memory.
KERNEL(256) void load_rows(GLOBAL const fe *source, GLOBAL fe *target, u32 rows, u32 width, u32 height, u32 layout,
                           GLOBAL u32 *error_flag, u32 first, SHARED fe *tile) {
    u32 across = ceil_div(width, TILE_SIDE);
    u32 top = block_index() / across * TILE_SIDE, left = block_index() % across * TILE_SIDE;
    UNROLL_BY_4 FOR_BLOCK (i, TILE_SIDE * TILE_SIDE) {
        u32 row = top + i / TILE_SIDE, column = left + i % TILE_SIDE;
        if (row < rows && column < width) tile[i + i / TILE_SIDE] = source[row * width + column];
    }
    block_barrier();
    UNROLL_BY_4 FOR_BLOCK (i, TILE_SIDE * TILE_SIDE) {
        u32 row = top + i % TILE_SIDE, column = left + i / TILE_SIDE;
        if (row >= rows || column >= width) continue;
        fe value = tile[i % TILE_SIDE * (TILE_SIDE + 1) + i / TILE_SIDE];
        target[column * height + first + row] = checked(value, layout, error_flag, (first + row) * width + column);
    }
}

// Copies a matrix out in row-major or column-major order. The source's rows may be in bit-reversed order.
KERNEL(256) void extract_cells(GLOBAL const fe *matrix, GLOBAL fe *out, u32 height_bits, u32 width, u32 is_reversed,
                               u32 by_columns) {
    FOR_GRID (i, width << height_bits) {
        u32 row = by_columns ? i & ((1u << height_bits) - 1) : i / width;
        u32 column = by_columns ? i >> height_bits : i % width;
        out[i] = matrix[(column << height_bits) + (is_reversed ? reversed(row, height_bits) : row)];
    }
}

// Writes each cell followed by 2^bits - 1 zeros.
KERNEL(256) void stretch_cells(GLOBAL const fe *source, GLOBAL fe *target, u32 count, u32 bits) {
    FOR_GRID (i, count) target[i] = i & ((1u << bits) - 1) ? fe_zero() : source[i >> bits];
}

// The zeta transform over `bits` index bits from `low` on, at most four: each cell becomes the sum of the cells whose
// bits are a subset of its own. Its inverse is the Moebius transform.
KERNEL(256) void sum_subsets(GLOBAL fe *cells, u32 groups, u32 low, u32 bits, u32 is_inverse) {
    FOR_GRID (group, groups) {
        GLOBAL fe *first = cells + (group >> low << (low + bits) | (group & ((1u << low) - 1)));
        fe values[16];
        UNROLL for (u32 i = 0; i < 16; i++)
            values[i] = i >> bits ? fe_zero() : first[i << low];
        UNROLL for (int bit = 1; bit < 16; bit *= 2) {
            UNROLL for (int i = 0; i < 16; i++)
                if (i & bit) values[i] = fe_add(values[i], is_inverse ? fe_neg(values[i - bit]) : values[i - bit]);
        }
        UNROLL for (u32 i = 1; i < 16; i++)
            if (i >> bits == 0) first[i << low] = values[i];
    }
}

// OpenVM's program trace: pc, opcode and seven operands. Row r has the instruction of slot defined[r]. A padding row
// terminates with exit code 1, at the pc that slot r would have.
KERNEL(256) void program_trace(GLOBAL const fe *slots, GLOBAL const u32 *defined, u32 instructions, u32 pc_base,
                               GLOBAL fe *trace, u32 height, u32 layout, GLOBAL u32 *error_flag) {
    FOR_GRID (row, height) {
        u32 slot = row < instructions ? defined[row] : row;
        trace[row] = fe_from_plain(fe_of(pc_base + PC_STEP * slot));
        for (u32 word = 0; word < INSTRUCTION_WORDS; word++) {
            u32 index = INSTRUCTION_WORDS * slot + word;
            fe padding = word == 3 ? fe_one() : fe_zero();
            trace[(word + 1) * height + row] =
                row < instructions ? checked(slots[index], layout, error_flag, index) : padding;
        }
    }
}

// Reduces arbitrary 32-bit counts modulo p into Montgomery form, in place.
KERNEL(256) void reduce_counts(GLOBAL fe *counts, u32 count) {
    FOR_GRID (i, count) counts[i] = fe_from_plain(counts[i]);
}

// For each query, its 2^query_bits rows of one matrix, at the start of its record of `record` elements. Row t of query
// q is (q >> shift) + t height / 2^query_bits.
KERNEL(256) void open_rows(GLOBAL const fe *matrix, u32 height_bits, u32 width, u32 is_reversed, u32 shift,
                           u32 query_bits, GLOBAL const u32 *queries, u32 count, GLOBAL fe *out, u32 record) {
    FOR_GRID (i, count) {
        u32 query = i / (width << query_bits), place = i % (width << query_bits);
        u32 row = (queries[query] >> shift) + (place / width << (height_bits - query_bits));
        row = is_reversed ? reversed(row, height_bits) : row;
        out[query * record + place] = matrix[((u64)(place % width) << height_bits) + row];
    }
}

// Writes each query's Merkle path: `depth` siblings from the bottom up. The layers lie end to end, the widest first.
KERNEL(256) void open_paths(GLOBAL const fe *layers, u32 depth, GLOBAL const u32 *queries, u32 count, GLOBAL fe *out,
                            u32 record) {
    FOR_GRID (i, count) {
        u32 query = i / (8 * depth), place = i % (8 * depth), level = place / 8;
        u32 node = (2u << depth) - (2u << depth >> level) + (queries[query] >> level ^ 1);
        out[query * record + place] = layers[8 * node + place % 8];
    }
}
