// Decodes a scalar of a multiplication. The program is built for the group's scalar field.

#include "layout.h"

// Scalar i as a plain integer below r. One that must be a field element and is not is reported as number `index`, and
// read as zero.
INLINE fe load_scalar(GLOBAL const u8 *scalars, u32 i, u32 width, u32 layout, GLOBAL u32 *error_flag, u32 index) {
    fe scalar = fe_zero();
    if (width == sizeof(fe)) {
        scalar = apply_byte_order(((GLOBAL const fe *)scalars)[i], layout);
    } else {
        GLOBAL const u8 *bytes = scalars + (u64)i * width;
        UNROLL for (u32 byte = 0; byte < sizeof(fe) / 2; byte++)
            if (byte < width)
                scalar.words[byte / 4] |= (u32)bytes[layout & LAYOUT_BIG_ENDIAN ? width - 1 - byte : byte]
                                          << byte % 4 * 8;
    }
    if (layout & LAYOUT_MONTGOMERY) {
        if (fe_is_reduced(scalar)) return fe_to_plain(scalar);
        report_flaw(error_flag, index, FLAW_NOT_REDUCED);
        return fe_zero();
    }
    while (!fe_is_reduced(scalar)) integer_subtract(&scalar, fe_modulus());
    return scalar;
}
