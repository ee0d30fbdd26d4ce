// Bucket accumulation of Pippenger's method: adds sorted entries into their buckets by XYZZ mixed additions.

#define INLINE_PRODUCTS
#define LAZY_REDUCTION
#include "curve.h"
#include "entry.h"

// Blocks of 128 threads that a multiprocessor should hold, which sets the registers a thread gets: 128 or 255. Three
// would do for 12 words, but a scheduler keeps its multiplier less busy with three warps than with two.
#define ACCUMULATE_BLOCKS (DEGREE * WORDS <= 8 ? 4 : 2)

// *sum += q or -q, for a finite q. This is point_add_affine again, inline and with its tests made cheap, for the loop
// in which an MSM spends its time: there, every instruction that is not a multiplication still delays one.
INLINE void accumulate(point *sum, affine q, bool negated) {
    if (coord_may_be_zero(q.y) || coord_may_be_zero(sum->zz)) {
        if (negated) q.y = coord_neg(q.y);
        if (point_is_infinity(*sum)) {
            *sum = point_from_affine(q);
            return;
        }
    } else if (negated) {
        q.y = coord_complement(q.y);
    }
    coord dx = coord_sub(coord_mul(q.x, sum->zz), sum->x);
    coord dy = coord_sub(coord_mul(q.y, sum->zzz), sum->y);
    if (coord_may_be_zero(dx) && coord_is_zero(dx))
        *sum = coord_is_zero(dy) ? point_double(*sum) : point_infinity();
    else
        *sum = point_add_chord(*sum, dx, dy);
}

// Every slice has the same number of entries, wherever buckets begin and end, so the time does not depend on how
// scalars repeat. A bucket belongs to the slice in which its entries begin. A slice that begins inside a bucket sums
// that first stretch apart, as its head; head_keys names the bucket, or is NO_KEY.
KERNEL(128) RESIDENT(ACCUMULATE_BLOCKS) void
buckets_accumulate(GLOBAL const entry *entries, GLOBAL const u32 *entry_count, GLOBAL const affine *points,
                   GLOBAL point *buckets, GLOBAL point *heads, GLOBAL u32 *head_keys, u32 slices) {
    u32 count = *entry_count, length = ceil_div(count, slices);
    FOR_GRID (slice, slices) {
        u32 start = slice * length, stop = smaller(start + length, count);
        head_keys[slice] = NO_KEY;
        if (start >= stop) continue;

        entry next = entries[start];
        u32 key = next.key;
        GLOBAL point *target = buckets + key;
        if (start > 0 && entries[start - 1].key == key) {
            head_keys[slice] = key;
            target = heads + slice;
            *target = point_infinity();
        }
        point sum = *target;
        NO_UNROLL for (u32 i = start; i < stop; i++) {
            // Passing over infinity here lets a thread go on to a real addition while its warp does theirs.
            entry current;
            affine p;
            bool is_finite;
            do {
                current = next;
                next = entries[smaller(i + 1, stop - 1)];
                p = points[current.value == NO_POINT ? 0 : current.value & ~NEGATED];
                is_finite = current.value != NO_POINT && !(coord_may_be_zero(p.y) && affine_is_infinity(p));
            } while (!is_finite && ++i < stop);
            if (!is_finite) break;
            if (current.key != key) {
                *target = sum;
                key = current.key;
                target = buckets + key;
                sum = *target;
            }
            prefetch(points + (next.value & ~NEGATED), sizeof(affine));
            accumulate(&sum, p, current.value & NEGATED);
        }
        *target = sum;
    }
}
