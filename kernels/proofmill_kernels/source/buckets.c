// The additions of Pippenger's method: grouped entries into buckets, and buckets into a few sums.

#include "curve.h"
#include "entry.h"

// Blocks of 128 threads that a multiprocessor should hold, which sets the registers a thread gets: 128 or 255. Three
// would do for 12 words, but a scheduler keeps its multiplier less busy with three warps than with two.
#define ACCUMULATE_BLOCKS (DEGREE * WORDS <= 8 ? 4 : 2)

// *sum += q or -q. This is point_add_affine again, inline and with its tests made cheap, for the loop in which an MSM
// spends its time: there, every instruction that is not a multiplication still delays one.
INLINE void accumulate(point *sum, affine q, bool negated) {
    if (coord_may_be_zero(q.y) || coord_may_be_zero(sum->zz)) {
        if (affine_is_infinity(q)) return;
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
            entry current = next;
            next = entries[smaller(i + 1, stop - 1)];
            affine p = points[current.value & ~NEGATED];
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

// The first i in [start, stop) whose key is `key`, given that keys[stop - 1] is and that equal keys are adjacent.
INLINE u32 first_with_key(GLOBAL const u32 *keys, u32 start, u32 stop, u32 key) {
    while (start + 1 < stop) {
        u32 middle = (start + stop) / 2;
        if (keys[middle - 1] == key)
            stop = middle;
        else
            start = middle;
    }
    return start;
}

// Sums the heads of each bucket into its first, by a binary tree: a level joins pairs of aligned ranges, in each of
// which every bucket's heads are summed already. A block runs levels [first_level, last_level) of its own subtree.
KERNEL(128) void heads_merge(GLOBAL point *heads, GLOBAL const u32 *keys, u32 slices, u32 first_level, u32 last_level) {
    NO_UNROLL for (u32 level = first_level; level < last_level; level++) {
        FOR_BLOCK (pair, 1u << (last_level - level - 1)) {
            u32 left = (block_index() << last_level) + (pair << (level + 1)), right = left + (1u << level);
            if (right < slices && keys[right] != NO_KEY && keys[right] == keys[right - 1]) {
                u32 first = first_with_key(keys, left, right, keys[right]);
                heads[first] = point_add(heads[first], heads[right]);
            }
        }
        block_barrier();
    }
}

// Adds the merged heads to their buckets. Slice 0 has no head.
KERNEL(128) void heads_commit(GLOBAL const point *heads, GLOBAL const u32 *keys, u32 slices, GLOBAL point *buckets) {
    FOR_GRID (slice, slices) {
        u32 key = keys[slice];
        if (key != NO_KEY && key != keys[slice - 1]) buckets[key] = point_add(buckets[key], heads[slice]);
    }
}

// The offset of sum i in a node: 0, 1, 2, 4, 8, ...
INLINE u32 sum_offset(u32 i) { return (1u << i) >> 1; }

// One level of the tree that weighs the buckets, in place. A node of 2^level buckets holds level + 1 sums: of all its
// buckets, and for each bit j of the bucket's number, of those that have it. Joining two nodes adds sum to sum; the
// new top bit's sum is the right node's total, which is already where it belongs. That is two additions a bucket, like
// the usual running sum, but only log2(buckets) deep.
KERNEL(128) void buckets_reduce(GLOBAL point *buckets, u32 additions, u32 level) {
    FOR_GRID (i, additions) {
        GLOBAL point *left = buckets + (i / (level + 1) << (level + 1)) + sum_offset(i % (level + 1));
        *left = point_add(*left, left[1u << level]);
    }
}

// Packs the window_bits sums of each reduced set of buckets.
KERNEL(128) void buckets_gather(GLOBAL const point *buckets, GLOBAL point *sums, u32 count, u32 window_bits) {
    FOR_GRID (i, count) sums[i] = buckets[(i / window_bits << (window_bits - 1)) + sum_offset(i % window_bits)];
}
