// The lines of the optimal ate pairing's Miller loop, which depend on the point of G2 alone.

#include "endomorphism.h"

// A number in non-adjacent form, as the bits at which a digit is 1 and those at which it is -1.
FE_CONSTANT(loop_plus, LOOP_PLUS)
FE_CONSTANT(loop_minus, LOOP_MINUS)

typedef struct {
    fe x, y;
} g1_point;

// The line a y - b x + c on the twist. Factors in proper subfields of Fq12 vanish in the final exponentiation, so
// denominators are cleared.
typedef struct {
    coord a, b, c;
} line;

INLINE coord times_element(coord a, fe factor) { return coord_from(fe_mul(a.c[0], factor), fe_mul(a.c[1], factor)); }

// The doubling step: finds the tangent at t, and then t = 2 t.
NOINLINE void tangent_step(line *tangent, point *t) {
    coord xx = coord_square(t->x), slope = coord_add(coord_double(xx), xx);
    tangent->a = coord_mul(coord_double(t->y), t->zzz);
    tangent->b = coord_mul(slope, t->zz);
    tangent->c = coord_sub(coord_mul(slope, t->x), coord_double(coord_square(t->y)));
    *t = point_double(*t);
}

// The addition step: finds the line through t and q, and then t = t + q.
NOINLINE void chord_step(line *chord, point *t, const affine *q) {
    coord dx = coord_sub(coord_mul(q->x, t->zz), t->x), dy = coord_sub(coord_mul(q->y, t->zzz), t->y);
    chord->a = coord_mul(dx, t->zzz);
    chord->b = coord_mul(dy, t->zz);
    chord->c = coord_sub(coord_mul(chord->b, q->x), coord_mul(chord->a, q->y));
    *t = point_add_chord(*t, dx, dy);
}

// A BN curve's loop closes with two more additions. This gives the point of each from the point before.
INLINE affine closing_point(affine q, bool is_last) {
    q = affine_endomorphism(q);
    return is_last ? affine_neg(q) : q;
}
