// BabyBear's quartic extension, F[X] / (X^4 - 11). An element is a quad of its coefficients, the lowest first.

#include "field.h"

#define NONRESIDUE 11

typedef quad ext;

// Montgomery reduction of a sum of up to four products.
INLINE fe fe_of_wide(u64 sum) {
    u32 multiple = (u32)sum * (0u - (u32)MONTGOMERY_FACTOR);
    return fe_sub(fe_of_sum((u32)(sum >> 32)), fe_of((u32)((u64)multiple * MODULUS >> 32)));
}

INLINE u64 wide_product(fe a, fe b) { return (u64)a.words[0] * b.words[0]; }

// Adds a product to a sum of any length, whose upper word it keeps below the modulus.
INLINE u64 add_to_wide(u64 sum, fe a, fe b) {
    sum += wide_product(a, b);
    return (u64)fe_of_sum((u32)(sum >> 32)).words[0] << 32 | (u32)sum;
}

INLINE ext ext_of(fe a) {
    ext value = {{a, fe_zero(), fe_zero(), fe_zero()}};
    return value;
}

INLINE ext ext_zero(void) { return ext_of(fe_zero()); }
INLINE ext ext_one(void) { return ext_of(fe_one()); }

INLINE ext ext_add(ext a, ext b) {
    UNROLL for (int i = 0; i < 4; i++)
        a.lanes[i] = fe_add(a.lanes[i], b.lanes[i]);
    return a;
}

INLINE ext ext_sub(ext a, ext b) {
    UNROLL for (int i = 0; i < 4; i++)
        a.lanes[i] = fe_sub(a.lanes[i], b.lanes[i]);
    return a;
}

INLINE ext ext_scale(ext a, fe factor) {
    UNROLL for (int i = 0; i < 4; i++)
        a.lanes[i] = fe_mul(a.lanes[i], factor);
    return a;
}

// Schoolbook multiplication, with one reduction for each coefficient. It is too long to inline in an AIR's program.
NOINLINE ext ext_mul(ext a, ext b) {
    ext wrapped = ext_scale(b, fe_from_plain(fe_of(NONRESIDUE))), product;
    UNROLL for (int k = 0; k < 4; k++) {
        u64 sum = 0;
        UNROLL for (int i = 0; i < 4; i++)
            sum += wide_product(a.lanes[i], i <= k ? b.lanes[(k - i) & 3] : wrapped.lanes[(k - i) & 3]);
        product.lanes[k] = fe_of_wide(sum);
    }
    return product;
}

INLINE ext ext_pow(ext base, u32 exponent) {
    ext power = ext_one();
    NO_UNROLL for (; exponent; exponent >>= 1, base = ext_mul(base, base))
        if (exponent & 1) power = ext_mul(power, base);
    return power;
}

// The value at x of the line that is `zero` at 0 and `one` at 1.
INLINE ext ext_fold(ext zero, ext one, ext x) { return ext_add(zero, ext_mul(ext_sub(one, zero), x)); }

// eq(a, b) for one variable.
INLINE ext ext_eq(ext a, ext b) { return ext_fold(ext_sub(ext_one(), a), a, b); }

// Entry `index` of the table eq(point), whose first coordinate goes with the lowest bit.
INLINE ext eq_at(GLOBAL const ext *point, u32 bits, u32 index) {
    ext product = ext_one();
    NO_UNROLL for (u32 j = 0; j < bits; j++)
        product = ext_mul(product, index >> j & 1 ? point[j] : ext_sub(ext_one(), point[j]));
    return product;
}
