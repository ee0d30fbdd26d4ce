// A field element: WORDS 32-bit words, least significant first. The prelude gives WORDS and the field's constants.

#include "dialect.h"

#if defined(ON_HOST) && WORDS % 2 == 0
typedef u64 limb;
typedef unsigned __int128 double_limb;
#define LIMBS (WORDS / 2)
#else
typedef u32 limb;
typedef u64 double_limb;
#define LIMBS WORDS
#endif

#define LIMB_BITS (8 * sizeof(limb))

// The alignment lets a GPU move an element in 16-byte loads.
typedef union ALIGNED(WORDS < 4 ? 4 * WORDS : 16) {
    u32 words[WORDS];
    limb limbs[LIMBS];
} fe;

typedef struct {
    fe first, second;
} fe_pair;

// Defines `fe name(void)`. A function, since OpenCL keeps program-scope data in an address space of its own.
#define FE_CONSTANT(name, word_list)                                                                                   \
    INLINE fe name(void) {                                                                                             \
        fe value = {{word_list}};                                                                                      \
        return value;                                                                                                  \
    }

FE_CONSTANT(fe_zero, 0)
FE_CONSTANT(fe_one, ONE)
FE_CONSTANT(fe_modulus, MODULUS)

// The functions below treat an element as a plain unsigned integer.

INLINE bool fe_is_zero(fe a) {
    limb bits = 0;
    UNROLL for (int i = 0; i < LIMBS; i++)
        bits |= a.limbs[i];
    return bits == 0;
}

INLINE bool fe_equal(fe a, fe b) {
    limb bits = 0;
    UNROLL for (int i = 0; i < LIMBS; i++)
        bits |= a.limbs[i] ^ b.limbs[i];
    return bits == 0;
}

// a += b, returning the carry.
INLINE bool integer_add(fe *a, fe b) {
    limb carry = 0;
    UNROLL for (int i = 0; i < LIMBS; i++) {
        double_limb sum = (double_limb)a->limbs[i] + b.limbs[i] + carry;
        a->limbs[i] = (limb)sum;
        carry = (limb)(sum >> LIMB_BITS);
    }
    return carry;
}

// a -= b, returning the borrow.
INLINE bool integer_subtract(fe *a, fe b) {
    limb borrow = 0;
    UNROLL for (int i = 0; i < LIMBS; i++) {
        double_limb difference = (double_limb)a->limbs[i] - b.limbs[i] - borrow;
        a->limbs[i] = (limb)difference;
        borrow = (limb)(difference >> LIMB_BITS) & 1;
    }
    return borrow;
}

INLINE bool integer_less(fe a, fe b) { return integer_subtract(&a, b); }

INLINE bool integer_bit(const fe *a, u32 bit) { return (a->words[bit / 32] >> (bit % 32)) & 1; }

INLINE u32 integer_bit_length(const fe *a) {
    u32 bits = 32 * WORDS;
    while (bits > 0 && !integer_bit(a, bits - 1)) bits--;
    return bits;
}

// Removes and returns the lowest `bits` bits, 0 < bits < 32. Shifting all words keeps them in registers, where
// indexing one by a variable would not.
INLINE u32 integer_take_bits(fe *a, u32 bits) {
    u32 taken = a->words[0] & ((1u << bits) - 1);
    UNROLL for (int i = 0; i + 1 < WORDS; i++)
        a->words[i] = (u32)(((u64)a->words[i + 1] << 32 | a->words[i]) >> bits % 32); // one funnel shift
    a->words[WORDS - 1] >>= bits;
    return taken;
}
