// Limb arithmetic in plain C: 64-bit limbs on the host, 32-bit limbs elsewhere. Its twins, for NVIDIA's cards, x86-64
// and arm64, are written by ptx.py, x86.py and arm64.py in codegen. Operands and results are fully reduced.

#include "element.h"

#if defined(ON_HOST) && defined(__ADX__) && defined(__BMI2__) && WORDS > 2

#include "arithmetic_x86.h"

#elif defined(ON_HOST) && defined(__aarch64__) && WORDS > 2

#include "arithmetic_arm64.h"

#else

// On a CPU the call costs little beside the work, and inlining hundreds of these costs minutes of compile time.
#if WORDS > 2
#define LIMB_ROUTINE NOINLINE
#else
#define LIMB_ROUTINE INLINE
#endif

LIMB_ROUTINE void limbs_add(fe *out, const fe *a, const fe *b) {
    fe sum = *a;
    bool carry = integer_add(&sum, *b);
    fe reduced = sum;
    bool borrow = integer_subtract(&reduced, fe_modulus());
    limb keep_sum = -(limb)(borrow & !carry);
    UNROLL for (int i = 0; i < LIMBS; i++)
        out->limbs[i] = (sum.limbs[i] & keep_sum) | (reduced.limbs[i] & ~keep_sum);
}

LIMB_ROUTINE void limbs_subtract(fe *out, const fe *a, const fe *b) {
    fe difference = *a, correction = fe_modulus();
    limb wrapped = -(limb)integer_subtract(&difference, *b);
    UNROLL for (int i = 0; i < LIMBS; i++)
        correction.limbs[i] &= wrapped;
    integer_add(&difference, correction);
    UNROLL for (int i = 0; i < LIMBS; i++)
        out->limbs[i] = difference.limbs[i];
}

#if defined(MONTGOMERY_FACTOR)

// Montgomery multiplication, a b / R, by coarsely integrated operand scanning (CIOS). The modulus leaves the top bit
// free, so the running total never needs a limb more.
LIMB_ROUTINE void limbs_multiply(fe *out, const fe *a, const fe *b) {
    const fe p = fe_modulus();
    fe total = fe_zero();
    UNROLL for (int i = 0; i < LIMBS; i++) {
        double_limb product = (double_limb)a->limbs[0] * b->limbs[i] + total.limbs[0];
        limb multiple = (limb)product * (limb)MONTGOMERY_FACTOR;
        double_limb reduced = (double_limb)multiple * p.limbs[0] + (limb)product;
        UNROLL for (int j = 1; j < LIMBS; j++) {
            product = (double_limb)a->limbs[j] * b->limbs[i] + total.limbs[j] + (limb)(product >> LIMB_BITS);
            reduced = (double_limb)multiple * p.limbs[j] + (limb)product + (limb)(reduced >> LIMB_BITS);
            total.limbs[j - 1] = (limb)reduced;
        }
        total.limbs[LIMBS - 1] = (limb)(product >> LIMB_BITS) + (limb)(reduced >> LIMB_BITS);
    }
    if (total.limbs[LIMBS - 1] >= p.limbs[LIMBS - 1] && !integer_less(total, p)) integer_subtract(&total, p);
    UNROLL for (int i = 0; i < LIMBS; i++)
        out->limbs[i] = total.limbs[i];
}

#else

// Goldilocks, p = 2^64 - 2^32 + 1, where 2^64 = 2^32 - 1 and 2^96 = -1.
LIMB_ROUTINE void limbs_multiply(fe *out, const fe *a, const fe *b) {
    const u64 wrap = 0xffffffffu;
    u64 bottom = (u64)a->words[0] * b->words[0];
    u64 cross = (u64)a->words[0] * b->words[1] + (bottom >> 32);
    u64 middle = (u64)a->words[1] * b->words[0] + (u32)cross;
    u64 high = (u64)a->words[1] * b->words[1] + (cross >> 32) + (middle >> 32);
    u64 low = middle << 32 | (u32)bottom;

    u64 folded = low - (high >> 32) - (low < (high >> 32) ? wrap : 0);
    u64 total = folded + (u32)high * wrap;
    if (total < folded || total + wrap < total) total += wrap;
    out->words[0] = (u32)total;
    out->words[1] = (u32)(total >> 32);
}

#endif
#endif

INLINE fe fe_add(fe a, fe b) {
    fe sum;
    limbs_add(&sum, &a, &b);
    return sum;
}

INLINE fe fe_sub(fe a, fe b) {
    fe difference;
    limbs_subtract(&difference, &a, &b);
    return difference;
}

// p - a, which is cheaper than -a. For zero it is p, which is not reduced but is still good as a factor.
INLINE fe fe_complement(fe a) {
    fe difference = fe_modulus();
    integer_subtract(&difference, a);
    return difference;
}

INLINE fe fe_mul(fe a, fe b) {
    fe product;
    limbs_multiply(&product, &a, &b);
    return product;
}

INLINE fe fe_square(fe a) { return fe_mul(a, a); }

// a b + c d
INLINE fe fe_dot2(fe a, fe b, fe c, fe d) { return fe_add(fe_mul(a, b), fe_mul(c, d)); }
