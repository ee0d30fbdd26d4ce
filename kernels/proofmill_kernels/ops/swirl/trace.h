// Describes the traces of a segment, so that one launch serves them all. See segment.py.

#include "extension.h"

// A trace is lifted to at least 2^l_skip rows, which make a chunk. After its `width` columns lies the selector of its
// first row, whose rotation is that of its last. Its table has a row for each chunk, and a column for each rotation of
// each column, the selector's two being the last.
typedef struct {
    u32 air, height_bits, chunk_bits, width, rotations;
    fe count_scale; // undoes what lifting does to an interaction's count
    // Where it starts among those of all traces.
    u32 cells, table, chunks, columns, publics, constraints, weights;
    u32 leaves, leaf_count;
} trace;

// A node of LogUp-GKR's tree.
typedef struct {
    ext p, q;
} fraction;

// Returns the trace that an item of a launch belongs to, given where each trace's items start.
INLINE u32 owner_of(GLOBAL const u32 *starts, u32 traces, u32 item) {
    u32 owner = 0;
    for (u32 step; (step = traces / 2) > 0; traces -= step)
        if (starts[owner + step] <= item) owner += step;
    return owner;
}

INLINE u32 table_width(trace own) { return own.width * own.rotations + 2; }
