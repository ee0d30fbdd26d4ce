// LogUp-GKR: a binary tree that adds up fractions, and the sumcheck that leads from one of its layers to the next.
//
// Only a layer's first `stored` nodes are in memory. The others are all 0 / padding, before and after any folding.

#include "trace.h"

#define POINTS 3

typedef struct {
    GLOBAL const fraction *nodes;
    u32 stored;
    ext padding;
} layer;

INLINE fraction node_at(layer from, u32 index) {
    fraction padding = {ext_zero(), from.padding};
    return index < from.stored ? from.nodes[index] : padding;
}

// Even and odd nodes are tables of their own, so with a `rho`, the bit that is bound is the second lowest.
INLINE fraction folded_node(layer from, GLOBAL const ext *rho, u32 index) {
    if (!rho) return node_at(from, index);
    fraction zero = node_at(from, 2 * index - (index & 1)), one = node_at(from, 2 * index - (index & 1) + 2);
    fraction folded = {ext_fold(zero.p, one.p, *rho), ext_fold(zero.q, one.q, *rho)};
    return folded;
}

KERNEL(256) void gkr_parents(GLOBAL const fraction *nodes, u32 stored, GLOBAL const ext *padding,
                             GLOBAL fraction *out) {
    layer from = {nodes, stored, *padding};
    FOR_GRID (i, ceil_div(stored, 2)) {
        fraction a = node_at(from, 2 * i), b = node_at(from, 2 * i + 1);
        fraction sum = {ext_add(ext_mul(a.p, b.q), ext_mul(b.p, a.q)), ext_mul(a.q, b.q)};
        out[i] = sum;
    }
}

// Round `round` of the `bits` that xi has coordinates for: its values at 1, 2 and 3. All but the first begin by folding
// the nodes at the last of `rhos`, into `folded`. eq is never a table: it is the product of a factor for the variables
// that are bound, one for this round's, one for the lane, and one from `suffixes` for the lane's step.
KERNEL(128) void gkr_round(GLOBAL const fraction *nodes, u32 stored, GLOBAL const ext *padding, GLOBAL fraction *folded,
                           GLOBAL const ext *xi, u32 bits, GLOBAL const ext *rhos, u32 round, GLOBAL const ext *lambda,
                           GLOBAL const ext *suffixes, GLOBAL ext *partials, u32 lane_bits) {
    layer from = {nodes, stored, *padding};
    u32 steps = 1u << (bits - 1 - round - lane_bits);
    FOR_GRID (lane, 1u << lane_bits) {
        ext sums[POINTS] = {ext_zero(), ext_zero(), ext_zero()};
        for (u32 step = 0; step < steps; step++) {
            ext values[4], slopes[4]; // of p0, q0, p1 and q1
            UNROLL for (u32 k = 0; k < 4; k++) {
                u32 index = 4 * ((step << lane_bits) + lane) + k;
                fraction node = folded_node(from, round ? rhos + round - 1 : 0, index);
                if (round && index < 2 * ceil_div(stored, 4)) folded[index] = node;
                UNROLL for (u32 part = 0; part < 2; part++) {
                    u32 table = 2 * (k & 1) + part;
                    if (k >= 2) slopes[table] = ext_sub(part ? node.q : node.p, values[table]);
                    values[table] = part ? node.q : node.p;
                }
            }
            UNROLL for (int point = 0; point < POINTS; point++) {
                ext second = ext_mul(values[1], ext_add(values[2], ext_mul(*lambda, values[3])));
                ext term = ext_add(ext_mul(values[0], values[3]), second);
                sums[point] = ext_add(sums[point], ext_mul(term, suffixes[steps + step]));
                UNROLL for (int table = 0; table < 4; table++)
                    values[table] = ext_add(values[table], slopes[table]);
            }
        }
        ext weight = eq_at(xi + round + 1, lane_bits, lane), x = ext_zero();
        NO_UNROLL for (u32 j = 0; j < round; j++)
            weight = ext_mul(weight, ext_eq(xi[j], rhos[j]));
        UNROLL for (int point = 0; point < POINTS; point++) {
            x = ext_add(x, ext_one());
            partials[POINTS * lane + point] = ext_mul(ext_mul(sums[point], weight), ext_eq(xi[round], x));
        }
    }
}

// The two nodes that are left of a layer after its last fold, if it has any.
KERNEL(32) void gkr_claims(GLOBAL const fraction *nodes, u32 stored, GLOBAL const ext *padding, GLOBAL const ext *rho,
                           GLOBAL fraction *out) {
    layer from = {nodes, stored, *padding};
    FOR_GRID (i, 2) out[i] = folded_node(from, rho, i);
}

// Sums eq(xi) p and eq(xi) (q - alpha) over each trace's leaves, with `lanes` for each. `halves` is from eq_halves.
KERNEL(256) void leaf_sums(GLOBAL const trace *traces, u32 trace_count, GLOBAL const fraction *leaves,
                           GLOBAL const ext *alpha, GLOBAL const ext *halves, u32 low_bits, GLOBAL fraction *partials,
                           u32 lanes) {
    u32 low = 1u << low_bits;
    FOR_GRID (i, trace_count * lanes) {
        u32 owner = i / lanes, lane = i % lanes, first = traces[owner].leaves;
        fraction sum = {ext_zero(), ext_zero()};
        for (u32 leaf = first + lane; leaf < first + traces[owner].leaf_count; leaf += lanes) {
            ext weight = ext_mul(halves[leaf & (low - 1)], halves[low + (leaf >> low_bits)]);
            sum.p = ext_add(sum.p, ext_scale(weight, leaves[leaf].p.lanes[0]));
            sum.q = ext_add(sum.q, ext_mul(weight, ext_sub(leaves[leaf].q, *alpha)));
        }
        partials[lane * trace_count + owner] = sum;
    }
}
