// The last step of Pippenger's method: combines the windows' sums by Horner's rule, and encodes the result.

#include "point_layout.h"

// Each result has `sets` rows of window_bits sums, as buckets_gather leaves them. Bucket b stands for the digit b + 1,
// so a set is worth its total plus 2^j times its sum j + 1, and set s weighs 2^(s window_bits).
INLINE void combine_result(GLOBAL const point *sums, GLOBAL cell *out, u32 i, u32 sets, u32 window_bits, u32 layout) {
    point result = point_infinity();
    for (u32 set = sets; set-- > 0;) {
        GLOBAL const point *row = sums + (i * sets + set) * window_bits;
        result = point_double(result);
        for (u32 j = window_bits - 1; j > 0; j--) result = point_add(point_double(result), row[j]);
        result = point_add(result, row[0]);
    }
    affine_encode(out + i * point_cells(layout), point_to_affine(result), layout);
}
