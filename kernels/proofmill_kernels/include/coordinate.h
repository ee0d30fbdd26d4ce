// A curve's coordinate: an element of Fq, or of Fq2 = Fq[u] / (u^2 - NONRESIDUE). The curve code sees only `coord`.

#include "field.h"

typedef struct {
    fe c[DEGREE];
} coord;

// Defines `coord name(void)` from the words of c0, then of c1.
#define COORD_CONSTANT(name, word_list)                                                                                \
    INLINE coord name(void) {                                                                                          \
        const u32 words[DEGREE * WORDS] = {word_list};                                                                 \
        coord value;                                                                                                   \
        UNROLL for (int i = 0; i < DEGREE * WORDS; i++)                                                                \
            value.c[i / WORDS].words[i % WORDS] = words[i];                                                            \
        return value;                                                                                                  \
    }

COORD_CONSTANT(coord_zero, 0)
COORD_CONSTANT(coord_one, ONE)

INLINE coord coord_reduce(coord a) {
    UNROLL for (int i = 0; i < DEGREE; i++)
        a.c[i] = fe_reduce(a.c[i]);
    return a;
}

// True of zero, and of very few other values. It lets a hot loop leave the full comparison to a path it rarely takes.
INLINE bool coord_may_be_zero(coord a) { return fe_may_be_zero(a.c[0]) || fe_may_be_zero(a.c[DEGREE - 1]); }

#if defined(IS_LAZY)
// It is not inlined, or the compiler would do its work ahead of the cheap test.
NOINLINE bool fe_is_zero_or_modulus(fe a) { return fe_is_zero(a) || fe_equal(a, fe_modulus()); }

INLINE bool coord_is_zero(coord a) {
    return coord_may_be_zero(a) && fe_is_zero_or_modulus(a.c[0]) &&
           (DEGREE == 1 || fe_is_zero_or_modulus(a.c[DEGREE - 1]));
}
#else
INLINE bool coord_is_zero(coord a) { return fe_is_zero(a.c[0]) && fe_is_zero(a.c[DEGREE - 1]); }
#endif

INLINE bool coord_equal(coord a, coord b) {
    a = coord_reduce(a);
    b = coord_reduce(b);
    return fe_equal(a.c[0], b.c[0]) && fe_equal(a.c[DEGREE - 1], b.c[DEGREE - 1]);
}

INLINE coord coord_add(coord a, coord b) {
    UNROLL for (int i = 0; i < DEGREE; i++)
        a.c[i] = fe_add(a.c[i], b.c[i]);
    return a;
}

INLINE coord coord_sub(coord a, coord b) {
    UNROLL for (int i = 0; i < DEGREE; i++)
        a.c[i] = fe_sub(a.c[i], b.c[i]);
    return a;
}

INLINE coord coord_neg(coord a) { return coord_sub(coord_zero(), a); }
INLINE coord coord_double(coord a) { return coord_add(a, a); }

// -a, unless coord_may_be_zero(a); and even then good as the first factor of a product.
INLINE coord coord_complement(coord a) {
    UNROLL for (int i = 0; i < DEGREE; i++)
        a.c[i] = fe_complement(a.c[i]);
    return a;
}

#if DEGREE == 1

// Inlining products of more than eight words gains a few percent and triples the time to compile, so only the programs
// with a hot loop ask for it.
#if WORDS <= 8 || defined(INLINE_PRODUCTS) || !defined(USE_PTX)
#define PRODUCT INLINE
#else
#define PRODUCT NOINLINE
#endif

INLINE coord coord_from(fe a) {
    coord value = {{a}};
    return value;
}

INLINE coord coord_conjugate(coord a) { return a; }
PRODUCT coord coord_mul(coord a, coord b) { return coord_from(fe_mul(a.c[0], b.c[0])); }
PRODUCT coord coord_square(coord a) { return coord_from(fe_square(a.c[0])); }
INLINE coord coord_inverse(coord a) { return coord_from(fe_inverse(a.c[0])); }
PRODUCT coord coord_dot2(coord a, coord b, coord c, coord d) {
    return coord_from(fe_dot2(a.c[0], b.c[0], c.c[0], d.c[0]));
}

#else

INLINE coord coord_from(fe real, fe imaginary) {
    coord value = {{real, imaginary}};
    return value;
}

// NONRESIDUE is a small negative number.
INLINE fe fe_times_nonresidue(fe a) {
    fe multiple = a;
    UNROLL for (int i = 1; i < -(NONRESIDUE); i++)
        multiple = fe_add(multiple, a);
    return fe_neg(multiple);
}

INLINE coord coord_conjugate(coord a) { return coord_from(a.c[0], fe_neg(a.c[1])); }

// Multiplication in Fq2, by Karatsuba's method in 3 products. It is not inlined: a point addition would outgrow the
// instruction cache and take minutes to compile.
NOINLINE coord coord_mul(coord a, coord b) {
#if defined(USE_PTX) // where the three share two reductions
    fe_pair product = fe_mul_complex(a.c[0], a.c[1], b.c[0], b.c[1]);
    return coord_from(product.first, product.second);
#else
    fe low = fe_mul(a.c[0], b.c[0]), high = fe_mul(a.c[1], b.c[1]);
    fe both = fe_mul(fe_add(a.c[0], a.c[1]), fe_add(b.c[0], b.c[1]));
    return coord_from(fe_add(low, fe_times_nonresidue(high)), fe_sub(fe_sub(both, low), high));
#endif
}

// Complex squaring, in 2 products: with n = NONRESIDUE, (a0 + a1)(a0 + n a1) is the real part plus (1 + n) a0 a1.
NOINLINE coord coord_square(coord a) {
    fe cross = fe_mul(a.c[0], a.c[1]);
    fe real = fe_mul(fe_add(a.c[0], a.c[1]), fe_add(a.c[0], fe_times_nonresidue(a.c[1])));
    UNROLL for (int i = 1; i < -(NONRESIDUE); i++)
        real = fe_add(real, cross);
    return coord_from(real, fe_double(cross));
}

INLINE fe coord_norm(coord a) { return coord_mul(a, coord_conjugate(a)).c[0]; }

INLINE coord coord_inverse(coord a) {
    return coord_mul(coord_conjugate(a), coord_from(fe_inverse(coord_norm(a)), fe_zero()));
}

INLINE coord coord_dot2(coord a, coord b, coord c, coord d) { return coord_add(coord_mul(a, b), coord_mul(c, d)); }

#endif
