// Bucket reduction of Pippenger's method. First the partial sums (heads) that accumulate.c left join their buckets;
// then each window's buckets are reduced to a few sums.

#define LAZY_REDUCTION
#include "curve.h"
#include "entry.h"

// One thread adds up to this many heads of a bucket. In a tree, even two may meet only at a high level, and each
// level that anything meets at costs the time of an addition.
#define FEW_HEADS 3

INLINE bool starts_many_heads(GLOBAL const u32 *keys, u32 slices, u32 first) {
    return first + FEW_HEADS < slices && keys[first + FEW_HEADS] == keys[first];
}

INLINE bool is_among_many_heads(GLOBAL const u32 *keys, u32 slices, u32 slice) {
    bool found = false;
    for (u32 first = larger(slice, FEW_HEADS) - FEW_HEADS; first <= slice; first++)
        found |= keys[first] == keys[slice] && starts_many_heads(keys, slices, first);
    return found;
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

// Sums the heads of each bucket that has many into its first, by a binary tree: a level joins pairs of aligned ranges,
// in each of which those are summed already. A block runs levels [first_level, last_level) of its own subtree.
KERNEL(128) void heads_merge(GLOBAL point *heads, GLOBAL const u32 *keys, u32 slices, u32 first_level, u32 last_level) {
    NO_UNROLL for (u32 level = first_level; level < last_level; level++) {
        FOR_BLOCK (pair, 1u << (last_level - level - 1)) {
            u32 left = (block_index() << last_level) + (pair << (level + 1)), right = left + (1u << level);
            if (right < slices && keys[right] != NO_KEY && keys[right] == keys[right - 1] &&
                is_among_many_heads(keys, slices, right)) {
                u32 first = first_with_key(keys, left, right, keys[right]);
                heads[first] = point_add(heads[first], heads[right]);
            }
        }
        block_barrier();
    }
}

// Adds the heads to their buckets. Slice 0 has no head.
KERNEL(128) void heads_commit(GLOBAL const point *heads, GLOBAL const u32 *keys, u32 slices, GLOBAL point *buckets) {
    FOR_GRID (slice, slices) {
        u32 key = keys[slice];
        if (key == NO_KEY || key == keys[slice - 1]) continue;
        u32 stop = starts_many_heads(keys, slices, slice) ? slice + 1 : slices;
        point sum = buckets[key];
        NO_UNROLL for (u32 head = slice; head < stop && keys[head] == key; head++)
            sum = point_add(sum, heads[head]);
        buckets[key] = sum;
    }
}

// The offset of sum i in a node: 0, 1, 2, 4, 8, ...
INLINE u32 sum_offset(u32 i) { return (1u << i) >> 1; }

// One level of the reduction tree, in place. A node of 2^level buckets holds level + 1 sums: of all its buckets, and
// for each bit j of the bucket's number, of those that have it. Joining two nodes adds sum to sum; the new top bit's
// sum is the right node's total, which is already where it belongs. That is two additions a bucket, like the usual
// running sum, but only log2(buckets) deep.
KERNEL(128) void buckets_reduce(GLOBAL point *buckets, u32 additions, u32 level) {
    FOR_GRID (i, additions) {
        GLOBAL point *left = buckets + (i / (level + 1) << (level + 1)) + sum_offset(i % (level + 1));
        *left = point_add(*left, left[1u << level]);
    }
}

// Packs the window_bits sums of each reduced set of buckets.
KERNEL(128) void buckets_gather(GLOBAL const point *buckets, GLOBAL point *sums, u32 count, u32 window_bits) {
    FOR_GRID (i, count) {
        point lazy = buckets[(i / window_bits << (window_bits - 1)) + sum_offset(i % window_bits)];
        point sum = {coord_reduce(lazy.x), coord_reduce(lazy.y), coord_reduce(lazy.zz), coord_reduce(lazy.zzz)};
        sums[i] = sum;
    }
}
