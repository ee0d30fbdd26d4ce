// The optimal ate pairing of BN and BLS12 curves: a Miller loop for each pair, and a final exponentiation for each
// product. The program is built for G2, so a point of G1 is just two field elements.

#include "layout.h"
#include "lines.h"
#include "tower.h"

FE_CONSTANT(seed_plus, SEED_PLUS)
FE_CONSTANT(seed_minus, SEED_MINUS)

// Multiplies f by the line's value at p. This is a sparse product: untwisted, the value has three non-zero
// coefficients.
NOINLINE void multiply_by_line(fq12 *f, const line *l, const g1_point *p) {
    coord y_term = times_element(l->a, p->y), x_term = times_element(l->b, fe_neg(p->x));
    fq6 low, high, both;
    fq6_add(&both, &f->c[0], &f->c[1]);
#if TWIST_DIVIDES // y_term + (x_term + c v) w
    coord odd[2] = {x_term, l->c}, sum[2] = {coord_add(y_term, x_term), l->c};
    fq6_scale(&low, &f->c[0], y_term);
    fq6_mul_linear(&high, &f->c[1], odd);
#else // (c + x_term v) + y_term v w
    coord even[2] = {l->c, x_term}, sum[2] = {l->c, coord_add(x_term, y_term)};
    fq6_mul_linear(&low, &f->c[0], even);
    fq6_scale(&high, &f->c[1], y_term);
    fq6_times_v(&high);
#endif
    fq6_mul_linear(&both, &both, sum);
    fq12_assemble(f, &low, &high, &both);
}

INLINE void miller_loop(fq12 *f, g1_point p, affine q) {
    const fe plus = loop_plus(), minus = loop_minus();
    affine signed_q[2] = {q, affine_neg(q)};
    projective t = projective_from_affine(q);
    line l;
    NO_UNROLL for (u32 bit = integer_bit_length(&plus) - 1; bit-- > 0;) {
        fq12_square(f);
        tangent_step(&l, &t);
        multiply_by_line(f, &l, &p);
        bool subtracts = integer_bit(&minus, bit);
        if (!subtracts && !integer_bit(&plus, bit)) continue;
        chord_step(&l, &t, signed_q + subtracts);
        multiply_by_line(f, &l, &p);
    }
#if IS_BN
    NO_UNROLL for (int i = 0; i < 2; i++) {
        q = closing_point(q, i);
        chord_step(&l, &t, &q);
        multiply_by_line(f, &l, &p);
    }
#elif SEED_IS_NEGATIVE
    fq12_conjugate(f, f);
#endif
}

// out = base^z for the curve's seed z. The base must be in the cyclotomic subgroup.
NOINLINE void power_by_seed(fq12 *out, const fq12 *base) {
    const fe plus = seed_plus(), minus = seed_minus();
    fq12 signed_base[2];
    signed_base[SEED_IS_NEGATIVE] = *base;
    fq12_conjugate(signed_base + !SEED_IS_NEGATIVE, base);
    *out = signed_base[0];
    NO_UNROLL for (u32 bit = integer_bit_length(&plus) - 1; bit-- > 0;) {
        fq12_cyclotomic_square(out);
        bool divides = integer_bit(&minus, bit);
        if (divides || integer_bit(&plus, bit)) fq12_mul(out, out, signed_base + divides);
    }
}

// out = a / b, in the cyclotomic subgroup.
NOINLINE void divide(fq12 *out, const fq12 *a, const fq12 *b) {
    fq12 inverse;
    fq12_conjugate(&inverse, b);
    fq12_mul(out, a, &inverse);
}

// f = f^q g
INLINE void horner_step(fq12 *f, const fq12 *g) {
    fq12_frobenius(f);
    fq12_mul(f, f, g);
}

#if IS_BN

// The power 2 z (6 z^2 + 3 z + 1) (q^4 - q^2 + 1) / r. In base q, with e = 12 z^3 + 6 z^2 + 6 z, its digits from the
// top are e - 2 z - 1, e, e - 2 z and e + 6 z^2 + 1.
INLINE void hard_power(fq12 *f) {
    fq12 two_z, six_zz, e, other;
    power_by_seed(&two_z, f);
    fq12_cyclotomic_square(&two_z);
    other = two_z;
    fq12_cyclotomic_square(&other);
    fq12_mul(&other, &other, &two_z); // 6 z
    power_by_seed(&six_zz, &other);
    power_by_seed(&e, &six_zz);
    fq12_cyclotomic_square(&e);
    fq12_mul(&e, &e, &six_zz);
    fq12_mul(&e, &e, &other);

    fq12 *second = &other, *lowest = &six_zz;
    divide(second, &e, &two_z);
    fq12_mul(lowest, &six_zz, &e);
    fq12_mul(lowest, lowest, f);
    divide(f, second, f);
    horner_step(f, &e);
    horner_step(f, second);
    horner_step(f, lowest);
}

#else

// The power 3 (q^4 - q^2 + 1) / r, which is (z - 1)^2 (z + q) (z^2 + q^2 - 1) + 3.
INLINE void hard_power(fq12 *f) {
    fq12 a = *f, b;
    NO_UNROLL for (int i = 0; i < 2; i++) {
        power_by_seed(&b, &a);
        divide(&a, &b, &a);
    }
    power_by_seed(&b, &a);
    horner_step(&a, &b);
    power_by_seed(&b, &a);
    power_by_seed(&b, &b);
    divide(&b, &b, &a);
    fq12_frobenius(&a);
    horner_step(&a, &b);
    fq12_mul(&a, &a, f);
    fq12_cyclotomic_square(f);
    fq12_mul(f, f, &a);
}

#endif

// f = f^((q^6 - 1)(q^2 + 1)), the easy part, and then the hard part.
INLINE void final_exponentiation(fq12 *f) {
    fq12 g;
    fq12_inverse(&g, f);
    fq12_conjugate(f, f);
    fq12_mul(f, f, &g); // q^6 - 1
    g = *f;
    fq12_frobenius(f);
    horner_step(f, &g); // q^2 + 1
    hard_power(f);
}

KERNEL(64) void pairing_loops(GLOBAL const g1_point *ps, GLOBAL const affine *qs, GLOBAL fq12 *values, u32 count) {
    FOR_GRID (i, count) {
        g1_point p = ps[i];
        affine q = qs[i];
        fq12 f;
        fq12_set_one(&f);
        if (!affine_is_infinity(q) && !(fe_is_zero(p.x) && fe_is_zero(p.y))) miller_loop(&f, p, q);
        values[i] = f;
    }
}

// One level of the trees that multiply each item's values into its first.
KERNEL(64) void pairing_fold(GLOBAL fq12 *values, GLOBAL const u32 *positions, u32 count, u32 distance) {
    FOR_GRID (i, count) {
        fq12 a = values[positions[i]], b = values[positions[i] + distance];
        fq12_mul(&a, &a, &b);
        values[positions[i]] = a;
    }
}

// Item i has every `distance`th value from starts[i] up to starts[i + 1]. `products`, if given, gets 12 elements for
// each, in `layout`.
KERNEL(64) void pairing_finish(GLOBAL const fq12 *values, GLOBAL const u32 *starts, u32 distance, u32 count,
                               GLOBAL u8 *is_one, GLOBAL fe *products, u32 layout) {
    FOR_GRID (i, count) {
        fq12 f;
        fq12_set_one(&f);
        NO_UNROLL for (u32 j = starts[i]; j < starts[i + 1]; j += distance) {
            fq12 value = values[j];
            fq12_mul(&f, &f, &value);
        }
        final_exponentiation(&f);
        is_one[i] = fq12_is_one(&f);
        if (!products) continue;
        NO_UNROLL for (int j = 0; j < 12; j++)
            products[12 * i + j] = fe_encode(f.c[j / 6].c[j / 2 % 3].c[j % 2], layout);
    }
}
