// Products of a few pairings with a short latency: a block of threads shares each product of Fq12, where pairing.c
// gives a whole pairing to one thread. The Miller loop and the final exponentiation are a list of instructions, which
// instructions.py writes. The program is built for G2.
//
// An element of Fq12 is the six coefficients of a polynomial in w over Fq2, with w^6 = xi.

#include "layout.h"
#include "lines.h"
#include "tower.h"

// As Opcode in instructions.py.
enum { MULTIPLY, MULTIPLY_BY_LINE, MULTIPLY_BY_MASK, CONJUGATE, FROBENIUS, INVERT };

typedef struct ALIGNED(4) {
    u8 opcode, target, left, right;
} instruction;

// Decodes a little-endian point of G1, and returns whether it is on the curve or is infinity.
INLINE bool g1_decode(g1_point *p) {
    if (!fe_decode(&p->x, 0) || !fe_decode(&p->y, 0)) return false;
    coord b = coord_from(fe_sub(fe_square(p->y), fe_mul(fe_square(p->x), p->x)), fe_zero());
    bool is_on_curve = TWIST_DIVIDES ? coord_equal(b, times_xi(curve_b())) : coord_equal(times_xi(b), curve_b());
    return is_on_curve || (fe_is_zero(p->x) && fe_is_zero(p->y));
}

// The same for G2.
INLINE bool g2_decode(affine *q) {
    NO_UNROLL for (int i = 0; i < 2; i++)
        if (!fe_decode(&q->x.c[i], 0) || !fe_decode(&q->y.c[i], 0)) return false;
    return affine_is_infinity(*q) || coord_equal(coord_square(q->y), curve_y_squared(q->x));
}

// Writes the `length` lines of each little-endian point. Those of infinity are constants, which the final
// exponentiation removes. Those of a bad point are zero, and so is then the product.
KERNEL(32) void pairing_lines(GLOBAL const affine *qs, GLOBAL line *lines, u32 count, u32 length) {
    FOR_GRID (i, count) {
        GLOBAL line *out = lines + i * length;
        affine q = qs[i];
        bool is_sound = g2_decode(&q);
        line l = {coord_zero(), coord_zero(), is_sound ? coord_one() : coord_zero()};
        if (!is_sound || affine_is_infinity(q)) {
            NO_UNROLL for (u32 j = 0; j < length; j++)
                out[j] = l;
            continue;
        }
        const fe plus = loop_plus(), minus = loop_minus();
        affine signed_q[2] = {q, affine_neg(q)};
        projective t = projective_from_affine(q);
        NO_UNROLL for (u32 bit = integer_bit_length(&plus) - 1; bit-- > 0;) {
            tangent_step(&l, &t);
            *out++ = l;
            bool subtracts = integer_bit(&minus, bit);
            if (!subtracts && !integer_bit(&plus, bit)) continue;
            chord_step(&l, &t, signed_q + subtracts);
            *out++ = l;
        }
        NO_UNROLL for (int j = 0; j < 2 * IS_BN; j++) {
            q = closing_point(q, j);
            chord_step(&l, &t, &q);
            *out++ = l;
        }
    }
}

// The coefficient of w^i in a line's value, for a point given as the factors (y, -x, 1) of the line's a, b and c.
NOINLINE coord line_coefficient(GLOBAL const line *l, SHARED const fe *factors, u32 i) {
    u32 middle = TWIST_DIVIDES ? 1 : 2;
    if (i != 0 && i != middle && i != 3) return coord_zero();
    u32 term = i == middle ? 1 : (i == 0) == TWIST_DIVIDES ? 0 : 2;
    return times_element((&l->a)[term], factors[term]);
}

// The real or the imaginary part of a b.
NOINLINE fe product_part(coord a, coord b, bool is_imaginary) {
    fe other = fe_times_nonresidue(b.c[1]);
    return fe_dot2(a.c[0], is_imaginary ? b.c[1] : b.c[0], a.c[1], is_imaginary ? b.c[0] : other);
}

// The coefficient of w^i in the result of an instruction with one operand, given that operand's.
NOINLINE coord mapped_coefficient(u32 opcode, coord a, u32 i) {
    if (opcode == CONJUGATE) return i % 2 ? coord_neg(a) : a;
    if (opcode == INVERT) return i ? a : coord_inverse(a);
    a = coord_conjugate(a);
    NO_UNROLL while (i--)
        a = coord_mul(a, frobenius_factor());
    return a;
}

// Writes a little-endian point as the factors of a line. A bad point's are zero. Infinity leaves only the line's c,
// which the final exponentiation removes.
NOINLINE void load_factors(SHARED fe *factors, g1_point p) {
    bool is_sound = g1_decode(&p);
    factors[0] = is_sound ? p.y : fe_zero();
    factors[1] = is_sound ? fe_neg(p.x) : fe_zero();
    factors[2] = is_sound ? fe_one() : fe_zero();
}

// Block i runs the instructions on item i, and writes register 0 in the order of pairing_finish. Its pair j has the
// point ps[j items + i] of G1. The first pair has the lines of point i of G2, and the others those after the items'.
KERNEL(96) void pairing_run(GLOBAL const instruction *instructions, u32 count, GLOBAL const g1_point *ps, u32 pairs,
                            GLOBAL const line *lines, u32 length, GLOBAL const fe *masks, GLOBAL coord *products,
                            SHARED fe *terms) {
    u32 item = block_index(), items = block_count(), lines_used = 0;
    SHARED fe *factors = terms + 72;
    SHARED coord *registers = (SHARED coord *)(factors + 3 * pairs);
    FOR_BLOCK (j, pairs) load_factors(factors + 3 * j, ps[j * items + item]);
    FOR_BLOCK (i, 6) registers[i] = i ? coord_zero() : coord_one();
    block_barrier();

    NO_UNROLL for (u32 at = 0; at < count; at++) {
        instruction next = instructions[at];
        SHARED const coord *left = registers + 6 * next.left;
        bool is_product = next.opcode <= MULTIPLY_BY_MASK;
        // Term t is one part of left[k - j] right[j], which belongs to the coefficient of w^k.
        FOR_BLOCK (t, is_product ? 72 : 0) {
            u32 j = t / 12, k = t / 2 % 6, pair = next.right;
            coord right = coord_zero();
            if (next.opcode == MULTIPLY) {
                right = registers[6 * next.right + j];
            } else if (next.opcode == MULTIPLY_BY_LINE) {
                GLOBAL const line *own = lines + (pair ? items + pair - 1 : item) * length;
                right = line_coefficient(own + lines_used / pairs, factors + 3 * pair, j);
            } else if (j == 0) {
                right.c[0] = masks[item];
            }
            terms[t] = product_part(left[(6 + k - j) % 6], j > k ? times_xi(right) : right, t % 2);
        }
        lines_used += next.opcode == MULTIPLY_BY_LINE;
        block_barrier();

        SHARED coord *target = registers + 6 * next.target;
        FOR_BLOCK (t, is_product ? 12 : 6) {
            if (is_product) {
                fe low = fe_add(terms[t], terms[t + 12]), high = fe_add(terms[t + 48], terms[t + 60]);
                target[t / 2].c[t % 2] = fe_add(fe_add(low, high), fe_add(terms[t + 24], terms[t + 36]));
            } else {
                target[t] = mapped_coefficient(next.opcode, left[t], t);
            }
        }
        block_barrier();
    }
    FOR_BLOCK (i, 6) products[6 * item + i % 2 * 3 + i / 2] = registers[i];
}
