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

// The first step of the reduction, in place, by the usual running sum. A node of 2^run_bits buckets gets two sums: of
// all its buckets, and of each times its number in the node.
KERNEL(128) RESIDENT(2) void buckets_run(GLOBAL point *buckets, u32 nodes, u32 run_bits) {
    FOR_GRID (i, nodes) {
        GLOBAL point *node = buckets + (i << run_bits);
        point total = node[(1u << run_bits) - 1], weighted = total;
        NO_UNROLL for (u32 j = (1u << run_bits) - 1; j-- > 0;) {
            total = point_add(total, node[j]);
            if (j) weighted = point_add(weighted, total);
        }
        node[0] = total;
        node[1] = weighted;
    }
}

// One level of the tree above those, in place. A node of 2^level buckets has the same two sums, and at offset 2^j, for
// each bit j from run_bits on, the sum of the buckets whose number has that bit. Joining two nodes adds sum to sum; the
// new top bit's sum is the right node's total, which is already where it belongs. That is two additions a bucket, like
// the running sum, but only log2(buckets) deep.
KERNEL(128) void buckets_reduce(GLOBAL point *buckets, u32 additions, u32 run_bits, u32 level) {
    u32 sums = level - run_bits + 2;
    FOR_GRID (i, additions) {
        u32 sum = i % sums;
        GLOBAL point *left = buckets + (i / sums << (level + 1)) + (sum < 2 ? sum : 1u << (run_bits + sum - 2));
        *left = point_add(*left, left[1u << level]);
    }
}

// Packs window_bits sums for each reduced set of buckets: the total, and those of weight 1, 2, 4 and so on.
KERNEL(128) void buckets_gather(GLOBAL const point *buckets, GLOBAL point *sums, u32 count, u32 window_bits,
                                u32 run_bits) {
    FOR_GRID (i, count) {
        u32 sum = i % window_bits;
        point lazy = buckets[(i / window_bits << (window_bits - 1)) + ((1u << sum) >> 1)];
        point reduced = {coord_reduce(lazy.x), coord_reduce(lazy.y), coord_reduce(lazy.zz), coord_reduce(lazy.zzz)};
        sums[i] = sum > 1 && sum <= run_bits ? point_infinity() : reduced;
    }
}
