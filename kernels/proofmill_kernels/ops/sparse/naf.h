// A coefficient in non-adjacent form (NAF): digits of 0, 1 and -1, of which about a third are not zero.

#include "dialect.h"

#define NAF_WORDS 8

// Each digit has a bit in both arrays. That in `negative` counts only where the digit is not zero.
typedef struct ALIGNED(16) {
    u32 nonzero[NAF_WORDS], negative[NAF_WORDS];
} naf;
