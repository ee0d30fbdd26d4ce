// The prime field of this program. Elements are held multiplied by the field's radix R (Montgomery form).
//
// A program that first defines LAZY_REDUCTION allows its elements to lie anywhere below 2p, which saves a product its
// final subtraction. Where the arithmetic makes use of that, it defines IS_LAZY. Such a program applies fe_reduce to
// what it hands to one that is not lazy.

#include "element.h"

#if WORDS == 1
#include "arithmetic_word.h"
#elif defined(USE_PTX)
#include "arithmetic_ptx.h"
#else
#include "arithmetic_portable.h"
#endif

FE_CONSTANT(fe_radix_squared, RADIX_SQUARED)
FE_CONSTANT(fe_half_modulus, HALF_MODULUS)
FE_CONSTANT(fe_plain_one, 1)

INLINE fe fe_neg(fe a) { return fe_sub(fe_zero(), a); }
INLINE fe fe_double(fe a) { return fe_add(a, a); }
INLINE bool fe_is_reduced(fe a) { return integer_less(a, fe_modulus()); }

#if !defined(IS_LAZY)
// The representative below p.
INLINE fe fe_reduce(fe a) { return a; }
#endif

// True of zero, and of about one other value in 2^31.
INLINE bool fe_may_be_zero(fe a) {
#if defined(IS_LAZY)
    if (a.words[0] == fe_modulus().words[0]) return true;
#endif
    return a.words[0] == 0;
}

INLINE fe fe_from_plain(fe a) { return fe_mul(a, fe_radix_squared()); }
INLINE fe fe_to_plain(fe a) { return fe_mul(a, fe_plain_one()); }

// The exponent is a plain integer.
NOINLINE fe fe_pow(fe base, fe exponent) {
    fe power = fe_one();
    NO_UNROLL for (u32 bit = integer_bit_length(&exponent); bit-- > 0;) {
        power = fe_square(power);
        if (integer_bit(&exponent, bit)) power = fe_mul(power, base);
    }
    return power;
}

#if WORDS > 2

#include "inversion.h"

// Zero gives zero.
INLINE fe fe_inverse(fe a) { return integer_divide_modular(fe_radix_squared(), fe_reduce(a)); }

#else

FE_CONSTANT(fe_modulus_minus_two, MODULUS_MINUS_TWO)

INLINE fe fe_inverse(fe a) { return fe_pow(a, fe_modulus_minus_two()); }

#endif
