// Sorts an MSM's entries by bucket, so that equal keys are adjacent. The first pass is in digits.c.
//
// It is a most-significant-digit radix sort that never orders its bins: an MSM needs each bucket's entries side by
// side, and no more. So room for a bin is claimed from a counter, where a full sort would need a prefix sum.
//
// One pass splits each `part` (entries that agree above bit shift + bits) into 2^bits bins. A block takes a tile of
// the input wherever parts begin and end, so its work does not depend on how keys repeat.

#include "bins.h"

// The entries of one part that lie in a block's tile. A segment starts either its tile or its part, and takes its
// number from that.
typedef struct {
    u32 start, stop, part, number;
} segment;

INLINE segment segment_at(GLOBAL const entry *entries, GLOBAL const u32 *part_ends, radix by, u32 tile, u32 start,
                          u32 tile_stop) {
    u32 part = entries[start].key >> (by.shift + by.bits);
    u32 number = start == block_index() * tile ? block_index() : block_count() + part;
    segment found = {start, smaller(tile_stop, part_ends[part]), part, number};
    return found;
}

// Loads that a thread has in flight before it uses the first. One at a time leaves most of the bandwidth idle.
#define LOADS 8

INLINE void load_entries(entry *loaded, GLOBAL const entry *entries, u32 first, u32 stop) {
    const entry none = {NO_KEY, 0};
    UNROLL for (u32 k = 0; k < LOADS; k++) {
        u32 i = first + k * block_size();
        loaded[k] = i < stop ? entries[i] : none;
    }
}

// Adds to `sizes`, which starts at zero. Shared memory: a word for each bin.
KERNEL(1024) void bucket_sort_count(GLOBAL const entry *entries, GLOBAL const u32 *entry_count,
                                    GLOBAL const u32 *part_ends, u32 shift, u32 bits, u32 tile, GLOBAL claim *claims,
                                    GLOBAL u32 *sizes, SHARED u32 *counts) {
    radix by = {shift, bits};
    u32 start = block_index() * tile, tile_stop = smaller(start + tile, *entry_count);
    while (start < tile_stop) {
        segment span = segment_at(entries, part_ends, by, tile, start, tile_stop);
        clear_counts(counts, by);
        for (u32 i = span.start + thread_index(); i < span.stop; i += LOADS * block_size()) {
            entry loaded[LOADS];
            load_entries(loaded, entries, i, span.stop);
            UNROLL for (u32 k = 0; k < LOADS; k++)
                count_entry(counts, loaded[k], by);
        }
        claim_room(claims + (span.number << bits), sizes + (span.part << bits), counts, by);
        start = span.stop;
    }
}

INLINE u32 padded_size(u32 size, u32 cell) { return (size + cell - 1) & ~(cell - 1); }

// Replaces each bin's size by its end in `out`, and adds the sizes to *kept. After its end, a bin is padded to a
// multiple of `cell` entries, a power of two. A block takes one part, so that the part's bins end up near each other.
// Shared memory: a word.
KERNEL(1024) void bucket_sort_place(GLOBAL u32 *sizes, u32 bits, u32 cell, GLOBAL entry *out, GLOBAL u32 *kept,
                                    SHARED u32 *claimed) {
    u32 first_bin = block_index() << bits;
    if (thread_index() == 0) *claimed = 0;
    block_barrier();
    u32 total = 0;
    FOR_BLOCK (bin, 1u << bits) total += padded_size(sizes[first_bin + bin], cell);
    u32 start = shared_fetch_add(claimed, total);
    block_barrier();
    if (thread_index() == 0) *claimed = global_fetch_add(kept, *claimed);
    block_barrier();
    start += *claimed;
    FOR_BLOCK (bin, 1u << bits) {
        u32 size = sizes[first_bin + bin];
        sizes[first_bin + bin] = start + size;
        start += padded_size(size, cell);
    }
    block_barrier();
    // Neighbouring threads pad the same bin, so that their stores are merged.
    u32 cell_bits = 31 - leading_zeros(cell);
    FOR_BLOCK (i, cell > 1 ? cell << bits : 0) {
        entry padding = {first_bin + (i >> cell_bits), NO_POINT};
        u32 end = sizes[padding.key], place = end + (i & (cell - 1));
        if (place < padded_size(end, cell)) out[place] = padding;
    }
}

// Moves each entry of the same tiles to its bin. The bins' `ends` are the next pass's `part_ends`.
// Shared memory: a tile_bins for `tile` entries.
KERNEL(1024) void bucket_sort_scatter(GLOBAL const entry *entries, GLOBAL const u32 *entry_count,
                                      GLOBAL const u32 *part_ends, u32 shift, u32 bits, u32 tile,
                                      GLOBAL const claim *claims, GLOBAL const u32 *ends, GLOBAL entry *out,
                                      SHARED entry *memory) {
    radix by = {shift, bits};
    u32 start = block_index() * tile, tile_stop = smaller(start + tile, *entry_count);
    while (start < tile_stop) {
        segment span = segment_at(entries, part_ends, by, tile, start, tile_stop);
        tile_bins bins = open_tile(memory, tile, by, claims + (span.number << bits), ends + (span.part << bits));
        for (u32 i = span.start + thread_index(); i < span.stop; i += LOADS * block_size()) {
            entry loaded[LOADS];
            load_entries(loaded, entries, i, span.stop);
            UNROLL for (u32 k = 0; k < LOADS; k++)
                stage_entry(bins, loaded[k]);
        }
        write_tile(bins, out);
        block_barrier();
        start = span.stop;
    }
}
