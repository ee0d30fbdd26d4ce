// Combines the windows' sums of MSMs on the host. That is serial, and a core needs a tenth of the time of a GPU thread.

#include "horner.h"

KERNEL(32) void combine_windows(GLOBAL const point *sums, GLOBAL cell *out, u32 count, u32 sets, u32 window_bits,
                                u32 layout) {
    FOR_GRID (i, count) combine_result(sums, out, i, sets, window_bits, layout);
}
