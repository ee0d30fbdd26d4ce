// The first pass of the bucket sort, which makes an entry of each signed digit as it reads the scalars. Unsorted
// entries would be three times as large as the scalars, and so are never stored. The program is built for the scalar
// field.

#include "bins.h"
#include "scalar.h"

// Scalars of consecutive MSMs of `length` each, from number `first` of the first on. The MSMs' buckets are key_step
// apart, and their error flags flag_step.
typedef struct {
    GLOBAL const u8 *bytes;
    u32 width, layout, first, length, first_key, key_step, flag_step;
    GLOBAL u32 *error_flags;
} scalar_run;

// How scalars are cut. See Windows in windows.py.
typedef struct {
    u32 count, bits, row_bits, row_length;
} window_shape;

// What is left of a scalar, and where its next digit belongs.
typedef struct {
    fe magnitude;
    u32 sign, carry, point_index, first_key, set_key, bits_left_in_row;
} digit_reader;

// A scalar above r / 2 is replaced by its negative, which frees the top bit: the last digit then never carries out.
INLINE digit_reader read_scalar(scalar_run run, u32 i, window_shape shape) {
    u32 item = (run.first + i) / run.length, index = (run.first + i) % run.length;
    u32 first_key = run.first_key + item * run.key_step;
    fe scalar = load_scalar(run.bytes, i, run.width, run.layout, run.error_flags + item * run.flag_step, index);
    bool is_negative = integer_less(fe_half_modulus(), scalar);
    if (is_negative) scalar = fe_complement(scalar);
    digit_reader reader = {scalar, is_negative ? NEGATED : 0, 0, index, first_key, first_key, shape.row_bits};
    return reader;
}

INLINE entry next_entry(digit_reader *reader, window_shape shape) {
    u32 bits = smaller(shape.bits, reader->bits_left_in_row);
    u32 digit = integer_take_bits(&reader->magnitude, bits) + reader->carry;
    reader->carry = digit > 1u << (bits - 1);
    u32 magnitude = reader->carry ? (1u << bits) - digit : digit;
    entry addition = {magnitude ? reader->set_key + magnitude - 1 : NO_KEY,
                      reader->point_index | (reader->carry ? reader->sign ^ NEGATED : reader->sign)};

    reader->set_key += 1u << (shape.bits - 1);
    reader->bits_left_in_row -= bits;
    if (reader->bits_left_in_row == 0) {
        reader->point_index += shape.row_length;
        reader->set_key = reader->first_key;
        reader->bits_left_in_row = shape.row_bits;
    }
    return addition;
}

// A block takes `tile` scalars, and adds to `sizes`, which starts at zero. Shared memory: a word for each bin.
KERNEL(1024) void digits_count(GLOBAL const u8 *scalars, u32 count, u32 width, u32 layout, u32 first, u32 length,
                               u32 first_key, u32 key_step, u32 flag_step, GLOBAL u32 *error_flags, u32 windows,
                               u32 window_bits, u32 row_bits, u32 row_length, u32 shift, u32 bits, u32 tile,
                               GLOBAL claim *claims, GLOBAL u32 *sizes, SHARED u32 *counts) {
    scalar_run run = {scalars, width, layout, first, length, first_key, key_step, flag_step, error_flags};
    window_shape shape = {windows, window_bits, row_bits, row_length};
    radix by = {shift, bits};
    u32 start = block_index() * tile;
    clear_counts(counts, by);
    FOR_BLOCK (i, smaller(tile, count - start)) {
        digit_reader reader = read_scalar(run, start + i, shape);
        for (u32 window = 0; window < windows; window++) count_entry(counts, next_entry(&reader, shape), by);
    }
    claim_room(claims + (block_index() << bits), sizes, counts, by);
}

// Moves each entry of the same tiles to its bin. Shared memory: a tile_bins for all the digits of a tile.
KERNEL(1024) void digits_scatter(GLOBAL const u8 *scalars, u32 count, u32 width, u32 layout, u32 first, u32 length,
                                 u32 first_key, u32 key_step, u32 flag_step, GLOBAL u32 *error_flags, u32 windows,
                                 u32 window_bits, u32 row_bits, u32 row_length, u32 shift, u32 bits, u32 tile,
                                 GLOBAL const claim *claims, GLOBAL const u32 *ends, GLOBAL entry *out,
                                 SHARED entry *memory) {
    scalar_run run = {scalars, width, layout, first, length, first_key, key_step, flag_step, error_flags};
    window_shape shape = {windows, window_bits, row_bits, row_length};
    radix by = {shift, bits};
    u32 start = block_index() * tile;
    tile_bins bins = open_tile(memory, tile * windows, by, claims + (block_index() << bits), ends);
    FOR_BLOCK (i, smaller(tile, count - start)) {
        digit_reader reader = read_scalar(run, start + i, shape);
        for (u32 window = 0; window < windows; window++) stage_entry(bins, next_entry(&reader, shape));
    }
    write_tile(bins, out);
}
