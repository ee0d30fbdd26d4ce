// Multiplies a sparse matrix by a vector of points, in the runs that sparse.c describes. Both kernels add to `out`.

#include "curve.h"
#include "naf.h"

// The number of digits in the longest of some coefficients.
INLINE u32 longest(GLOBAL const naf *coefficients, u32 count) {
    NO_UNROLL for (u32 word = NAF_WORDS; word-- > 0;) {
        u32 digits = 0;
        for (u32 k = 0; k < count; k++) digits |= coefficients[k].nonzero[word];
        if (digits) return 32 * (word + 1) - leading_zeros(digits);
    }
    return 0;
}

// out[run] += the sum of coefficients[k] points[columns[k]] over the run, by Straus's method. A run of only 1 and -1
// has one digit, and so takes one addition a term. `columns` and `coefficients` begin at term starts[0].
KERNEL(128) void sparse_point_products(GLOBAL point *out, u32 count, GLOBAL const u32 *starts,
                                       GLOBAL const affine *points, GLOBAL const u32 *columns,
                                       GLOBAL const naf *coefficients) {
    FOR_GRID (run, count) {
        u32 first = starts[run] - starts[0], terms = starts[run + 1] - starts[run];
        GLOBAL const naf *own = coefficients + first;
        point sum = point_infinity();
        NO_UNROLL for (u32 digit = longest(own, terms); digit-- > 0;) {
            if (!point_is_infinity(sum)) sum = point_double(sum);
            // The terms to add are listed first, so that the threads of a warp add together whichever terms they have.
            u32 pending = 0, word = digit / 32, bit = digit % 32;
            for (u32 k = 0; k < terms; k++) pending |= (own[k].nonzero[word] >> bit & 1) << k;
            while (pending) {
                u32 k = 31 - leading_zeros(pending);
                pending ^= 1u << k;
                affine p = points[columns[first + k]];
                sum = point_add_affine(sum, own[k].negative[word] >> bit & 1 ? affine_neg(p) : p);
            }
        }
        out[run] = point_add(out[run], sum);
    }
}

KERNEL(128) void sparse_point_sums(GLOBAL point *out, u32 count, GLOBAL const u32 *starts, GLOBAL const point *points) {
    FOR_GRID (run, count) {
        point sum = out[run];
        NO_UNROLL for (u32 k = starts[run]; k < starts[run + 1]; k++)
            sum = point_add(sum, points[k]);
        out[run] = sum;
    }
}
