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

// A point in homogeneous coordinates, (x / z, y / z). A step shares more with its line in these than in XYZZ.
typedef struct {
    coord x, y, z;
} projective;

INLINE projective projective_from_affine(affine q) {
    projective t = {q.x, q.y, coord_one()};
    return t;
}

NOINLINE coord coord_triple(coord a) { return coord_add(coord_double(a), a); }

// The doubling step, after Costello, Lange and Naehrig: finds the tangent at t, and then t = 2 t.
NOINLINE void tangent_step(line *tangent, projective *t) {
    coord yy = coord_square(t->y), zz = coord_square(t->z);
    coord e = coord_triple(coord_mul(curve_b(), zz)), f = coord_triple(e);
    tangent->a = coord_sub(coord_sub(coord_square(coord_add(t->y, t->z)), yy), zz);
    tangent->b = coord_triple(coord_square(t->x));
    tangent->c = coord_sub(yy, e);
    t->x = coord_mul(coord_double(coord_mul(t->x, t->y)), coord_sub(yy, f));
    t->y = coord_sub(coord_square(coord_add(yy, f)), coord_triple(coord_square(coord_double(e))));
    t->z = coord_mul(coord_double(yy), coord_double(tangent->a));
}

// The addition step: finds the line through t and q, and then t = t + q.
NOINLINE void chord_step(line *chord, projective *t, const affine *q) {
    coord dx = coord_sub(t->x, coord_mul(q->x, t->z)), dy = coord_sub(t->y, coord_mul(q->y, t->z));
    line through = {dx, dy, coord_sub(coord_mul(dy, q->x), coord_mul(dx, q->y))};
    *chord = through;
    coord dxx = coord_square(dx), dxxx = coord_mul(dx, dxx), scaled_x = coord_mul(t->x, dxx);
    coord h = coord_sub(coord_add(dxxx, coord_mul(t->z, coord_square(dy))), coord_double(scaled_x));
    t->x = coord_mul(dx, h);
    t->y = coord_sub(coord_mul(dy, coord_sub(scaled_x, h)), coord_mul(dxxx, t->y));
    t->z = coord_mul(t->z, dxxx);
}

// A BN curve's loop closes with two more additions. This gives the point of each from the point before.
INLINE affine closing_point(affine q, bool is_last) {
    q = affine_endomorphism(q);
    return is_last ? affine_neg(q) : q;
}
