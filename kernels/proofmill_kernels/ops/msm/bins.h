// The steps by which a block splits a tile of entries into bins, in one pass of the bucket sort. A first kernel counts
// the tile's entries in shared memory, and claims room in each bin with one atomic. A second orders them in shared
// memory, and so writes them in runs.

#include "entry.h"

// Which bits of a key make its bin.
typedef struct {
    u32 shift, bits;
} radix;

INLINE u32 bin_of(u32 key, radix by) { return key >> by.shift & ((1u << by.bits) - 1); }

INLINE void clear_counts(SHARED u32 *counts, radix by) {
    FOR_BLOCK (bin, 1u << by.bits) counts[bin] = 0;
    block_barrier();
}

INLINE void count_entry(SHARED u32 *counts, entry counted, radix by) {
    if (counted.key != NO_KEY) shared_fetch_add(counts + bin_of(counted.key, by), 1);
}

// A tile's entries in one bin: their number, and how far before the bin's end they start.
typedef struct ALIGNED(8) {
    u32 count, distance;
} claim;

INLINE void claim_room(GLOBAL claim *claims, GLOBAL u32 *sizes, SHARED const u32 *counts, radix by) {
    block_barrier();
    FOR_BLOCK (bin, 1u << by.bits) {
        claim own = {counts[bin], 0};
        if (own.count) own.distance = global_fetch_add(sizes + bin, own.count) + own.count;
        claims[bin] = own;
    }
}

// A tile on its way out. It takes room for its entries, two words for each bin, and a word.
typedef struct {
    SHARED entry *staged;
    SHARED u32 *slots; // each bin's next free slot in `staged`
    SHARED u32 *moves; // from a bin's slots to its places in the output
    SHARED u32 *length;
    radix by;
} tile_bins;

// Gives each bin its slots in the tile, by the tile's claims. The bins end at `ends` in the output.
INLINE tile_bins open_tile(SHARED entry *memory, u32 room, radix by, GLOBAL const claim *claims,
                           GLOBAL const u32 *ends) {
    SHARED u32 *slots = (SHARED u32 *)(memory + room);
    tile_bins tile = {memory, slots, slots + (1u << by.bits), slots + (2u << by.bits), by};
    if (thread_index() == 0) *tile.length = 0;
    u32 total = 0;
    FOR_BLOCK (bin, 1u << by.bits) {
        claim own = claims[bin];
        tile.slots[bin] = own.count;
        tile.moves[bin] = ends[bin] - own.distance;
        total += own.count;
    }
    block_barrier();
    u32 slot = shared_fetch_add(tile.length, total);
    FOR_BLOCK (bin, 1u << by.bits) {
        u32 count = tile.slots[bin];
        tile.slots[bin] = slot;
        tile.moves[bin] -= slot;
        slot += count;
    }
    block_barrier();
    return tile;
}

INLINE void stage_entry(tile_bins tile, entry staged) {
    if (staged.key != NO_KEY) tile.staged[shared_fetch_add(tile.slots + bin_of(staged.key, tile.by), 1)] = staged;
}

// Stores that a thread prepares together, so that their reads of shared memory overlap.
#define STORES 4

INLINE void write_tile(tile_bins tile, GLOBAL entry *out) {
    block_barrier();
    u32 length = *tile.length;
    for (u32 first = thread_index(); first < length; first += STORES * block_size()) {
        entry moved[STORES];
        u32 move[STORES];
        UNROLL for (u32 k = 0; k < STORES; k++)
            moved[k] = tile.staged[smaller(first + k * block_size(), length - 1)];
        UNROLL for (u32 k = 0; k < STORES; k++)
            move[k] = tile.moves[bin_of(moved[k].key, tile.by)];
        UNROLL for (u32 k = 0, i = first; k < STORES; k++, i += block_size())
            if (i < length) out[move[k] + i] = moved[k];
    }
}
