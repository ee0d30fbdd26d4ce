// Combines the windows' sums of MSMs on the device, for a batch whose results are needed there.

#include "horner.h"

KERNEL(32) void combine_resident(GLOBAL const point *sums, GLOBAL cell *out, u32 count, u32 sets, u32 window_bits,
                                 u32 layout) {
    FOR_GRID (i, count) combine_result(sums, out, i, sets, window_bits, layout);
}
