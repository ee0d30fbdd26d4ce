// Batch-affine addition of the points in each MSM bucket. Each thread shares one inversion among a batch of independent
// additions (Montgomery's trick), which makes an addition 6 products, not the 10 of an XYZZ mixed addition.
//
// Every bucket has been padded to whole cells of 2^levels entries. A thread adds the entries of a batch of cells in
// pairs, then those sums in pairs, and so on, until each cell is one point.

#define INLINE_PRODUCTS
#include "curve.h"
#include "entry.h"

#define ZERO_ROOM 8 // coordinates, which keeps those after them aligned to cache lines

// Where a thread finds the terms of one level. An entry's value says which; above the first level they are in order.
typedef struct {
    GLOBAL const entry *entries; // null above the first level
    GLOBAL const coord *xs, *ys, *zero;
    u32 stride;
} level_terms;

typedef struct {
    u32 p, q;
} pair_values;

INLINE pair_values values_of(level_terms terms, u32 pair) {
    pair_values values = {2 * pair, 2 * pair + 1};
    if (terms.entries) {
        values.p = terms.entries[values.p].value;
        values.q = terms.entries[values.q].value;
    }
    return values;
}

// Padding reads a zero, where a branch would keep a pair's loads from being in flight together.
INLINE GLOBAL const coord *locate(level_terms terms, GLOBAL const coord *plane, u32 value) {
    return value == NO_POINT ? terms.zero : plane + (u64)(value & ~NEGATED) * terms.stride;
}

INLINE affine load_term(level_terms terms, u32 value) {
    affine p = {*locate(terms, terms.xs, value), *locate(terms, terms.ys, value)};
    return p;
}

INLINE affine with_sign(affine p, u32 value) { return value & NEGATED ? affine_neg(p) : p; }

// A cheap test, on one word of each x, that neither point is infinity and that they differ in x. It is false of very
// few other pairs.
INLINE bool is_plain_chord(coord px, coord qx) {
    u32 p = px.c[0].words[0], q = qx.c[0].words[0];
    return p && q && p != q;
}

// The denominator of the chord's or tangent's slope. It is zero if a term is infinity, or the two are opposite.
INLINE coord slope_denominator(affine p, affine q) {
    if (affine_is_infinity(p) || affine_is_infinity(q)) return coord_zero();
    return coord_equal(p.x, q.x) ? coord_add(p.y, q.y) : coord_sub(q.x, p.x);
}

// Leaves in `later`, for each pair, the product of the denominators after it, and returns the product of all.
INLINE coord multiply_denominators(level_terms terms, u32 pairs, GLOBAL coord *later) {
    coord product = coord_one();
    pair_values next = values_of(terms, pairs - 1);
    NO_UNROLL for (u32 pair = pairs; pair-- > 0;) {
        pair_values values = next;
        coord px = *locate(terms, terms.xs, values.p), qx = *locate(terms, terms.xs, values.q);
        next = values_of(terms, larger(pair, 1) - 1);
        prefetch(locate(terms, terms.xs, next.p), sizeof(affine));
        prefetch(locate(terms, terms.xs, next.q), sizeof(affine));
        later[pair * block_size()] = product;
        coord denominator = coord_sub(qx, px);
        bool divides = is_plain_chord(px, qx);
        if (!divides && values.q != NO_POINT) {
            affine p = with_sign(load_term(terms, values.p), values.p),
                   q = with_sign(load_term(terms, values.q), values.q);
            denominator = slope_denominator(p, q);
            divides = !coord_is_zero(denominator);
        }
        if (divides) product = coord_mul(product, denominator);
    }
    return product;
}

NOINLINE coord tangent_numerator(coord x) {
    coord xx = coord_square(x);
    return coord_add(coord_double(xx), xx);
}

// Returns p + q. `inverse` is the inverse of this denominator times `later`, and becomes the inverse of `later` alone.
INLINE affine add_in_batch(affine p, affine q, coord later, coord *inverse) {
    coord numerator = coord_sub(q.y, p.y), denominator = coord_sub(q.x, p.x);
    if (!is_plain_chord(p.x, q.x)) {
        if (affine_is_infinity(q)) return p;
        denominator = slope_denominator(p, q);
        if (coord_is_zero(denominator)) return affine_is_infinity(p) ? q : affine_infinity();
        if (coord_equal(p.x, q.x)) numerator = tangent_numerator(p.x);
    }
    coord slope = coord_mul(numerator, coord_mul(*inverse, later));
    *inverse = coord_mul(*inverse, denominator);
    affine sum;
    sum.x = coord_sub(coord_sub(coord_square(slope), p.x), q.x);
    sum.y = coord_sub(coord_mul(slope, coord_sub(p.x, sum.x)), p.y);
    return sum;
}

// Adds `pairs` pairs of terms into every `stride`th place of `xs` and `ys`, which may be where the terms lie.
INLINE void add_level(level_terms terms, u32 pairs, GLOBAL coord *later, GLOBAL coord *xs, GLOBAL coord *ys,
                      u32 stride) {
    coord inverse = coord_inverse(multiply_denominators(terms, pairs, later));
    pair_values next = values_of(terms, 0);
    NO_UNROLL for (u32 pair = 0; pair < pairs; pair++) {
        pair_values values = next;
        affine p = load_term(terms, values.p), q = load_term(terms, values.q);
        coord product = later[pair * block_size()];
        next = values_of(terms, smaller(pair + 1, pairs - 1));
        affine sum = add_in_batch(with_sign(p, values.p), with_sign(q, values.q), product, &inverse);
        xs[pair * stride] = sum.x;
        ys[pair * stride] = sum.y;
    }
}

// Writes a point and an entry for each cell. `scratch` has a zero, and then three coordinates for each of `slots`
// pairs of each thread. A thread's are a block's size apart, so that a warp's accesses coalesce.
KERNEL(128) RESIDENT(2) void batch_affine_add(GLOBAL const entry *entries, GLOBAL const u32 *entry_count,
                                              GLOBAL const affine *points, u32 levels, GLOBAL coord *scratch, u32 slots,
                                              GLOBAL entry *cell_entries, GLOBAL u32 *cell_count,
                                              GLOBAL affine *cell_sums) {
    u32 cells = *entry_count >> levels, thread = block_index() * block_size() + thread_index();
    if (thread == 0) *cell_count = cells;
    u32 share = ceil_div(cells, block_count() * block_size()), stop = smaller(cells, (thread + 1) * share);
    u32 batch = ceil_div(share, larger(1, ceil_div(share, slots >> (levels - 1))));

    u32 plane = slots * block_size();
    GLOBAL coord *xs = scratch + ZERO_ROOM + (u64)block_index() * 3 * plane + thread_index(), *ys = xs + plane,
                 *later = ys + plane;
    NO_UNROLL for (u32 first = thread * share; first < stop; first += batch) {
        u32 length = smaller(batch, stop - first);
        level_terms terms = {entries + (first << levels), &points->x, &points->y, scratch, 2};
        NO_UNROLL for (u32 pairs = length << (levels - 1); pairs >= length; pairs /= 2) {
            bool is_last = pairs == length;
            GLOBAL affine *sums = cell_sums + first;
            add_level(terms, pairs, later, is_last ? &sums->x : xs, is_last ? &sums->y : ys,
                      is_last ? 2 : block_size());
            level_terms above = {0, xs, ys, scratch, block_size()};
            terms = above;
        }
        for (u32 cell = first; cell < first + length; cell++) {
            entry summed = {entries[cell << levels].key, cell};
            cell_entries[cell] = summed;
        }
    }
}
