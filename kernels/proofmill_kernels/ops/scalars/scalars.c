// Decodes scalars into plain integers.

#include "scalar.h"

KERNEL(256) void scalars_to_plain(GLOBAL const u8 *scalars, u32 count, u32 width, u32 layout, GLOBAL u32 *error_flag,
                                  u32 first, GLOBAL fe *out) {
    FOR_GRID (i, count) out[i] = load_scalar(scalars, i, width, layout, error_flag, first + i);
}
