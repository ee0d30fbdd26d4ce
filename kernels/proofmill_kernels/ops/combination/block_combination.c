// Short linear combinations of points with a short latency, by a block of threads for each. A thread takes one chunk of
// the bits of a few scalars, by Straus's method, and shifts its sum into place. So the longest chain is the doublings
// of one scalar, with hardly an addition. The points are trusted and in Montgomery form.

#include "point_layout.h"

// As in blocks.py.
#define LANES 64
#define CHUNK_BITS 16

// Block i writes the little-endian sum over j < terms of scalars[i terms + j] points[i row_step + j term_step].
// A scalar has `chunks` chunks, a number that divides LANES.
KERNEL(64) void points_combine_by_block(GLOBAL const affine *points, u32 row_step, u32 term_step,
                                        GLOBAL const u8 *scalars, u32 chunks, u32 terms, GLOBAL cell *out,
                                        SHARED point *sums) {
    u32 row = block_index();
    FOR_BLOCK (lane, LANES) {
        u32 lowest = lane % chunks * CHUNK_BITS;
        point sum = point_infinity();
        NO_UNROLL for (u32 bit = lowest + CHUNK_BITS; bit-- > 0;) {
            if (!point_is_infinity(sum)) sum = point_double(sum);
            NO_UNROLL for (u32 j = lane / chunks; j < terms && bit >= lowest; j += LANES / chunks)
                if (scalars[(row * terms + j) * chunks * (CHUNK_BITS / 8) + bit / 8] >> bit % 8 & 1)
                    sum = point_add_affine(sum, points[row * row_step + j * term_step]);
        }
        sums[lane] = sum;
    }
    block_barrier();
    NO_UNROLL for (u32 distance = LANES / 2; distance > 0; distance /= 2) {
        FOR_BLOCK (lane, distance) sums[lane] = point_add(sums[lane], sums[lane + distance]);
        block_barrier();
    }
    FOR_BLOCK (only, 1) affine_encode(out + row * point_cells(0), point_to_affine(sums[0]), 0);
}
