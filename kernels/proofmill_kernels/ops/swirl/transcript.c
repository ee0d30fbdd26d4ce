// The Fiat-Shamir transcript: a duplex sponge over Poseidon2, which one thread works.

#include "poseidon2.h"

#define RATE 8
#define TRIALS_AT_ONCE 4

typedef struct {
    fe state[WIDTH];
    u32 written, unread;
} duplex;

// Both start as all ones.
typedef struct {
    u32 last_taken, least;
} search;

NOINLINE void turn(GLOBAL duplex *sponge) {
    fe state[WIDTH];
    UNROLL for (int i = 0; i < WIDTH; i++)
        state[i] = sponge->state[i];
    permute(state);
    UNROLL for (int i = 0; i < WIDTH; i++)
        sponge->state[i] = state[i];
    sponge->written = 0;
    sponge->unread = RATE;
}

INLINE void observe(GLOBAL duplex *sponge, fe word) {
    sponge->state[sponge->written++] = word;
    if (sponge->written == RATE) turn(sponge);
}

INLINE fe sample(GLOBAL duplex *sponge) {
    if (sponge->written || !sponge->unread) turn(sponge);
    return sponge->state[--sponge->unread];
}

// Observes the sum of some rows of `width` words, which it writes to `message`, and then draws `draws` words.
KERNEL(32) void exchange(GLOBAL duplex *sponge, GLOBAL const fe *rows, u32 words, GLOBAL fe *message, u32 width,
                         GLOBAL fe *drawn, u32 draws) {
    FOR_GRID (only, 1) {
        for (u32 i = 0; i < width; i++) {
            fe sum = fe_zero();
            for (u32 word = i; word < words; word += width) sum = fe_add(sum, rows[word]);
            observe(sponge, message[i] = sum);
        }
        for (u32 i = 0; i < draws; i++) drawn[i] = sample(sponge);
    }
}

// Finds the least witness after which a sample has `bits` low zero bits. Threads take the candidates in rising order,
// and stop only above a witness, so none below it is left out.
KERNEL(128) void find_witness(GLOBAL const duplex *sponge, u32 bits, GLOBAL search *found, u32 lanes) {
    FOR_GRID (lane, lanes) {
        u32 first;
        while ((first = global_fetch_add(&found->last_taken, TRIALS_AT_ONCE) + 1) <
               smaller(global_fetch_add(&found->least, 0), MODULUS)) {
            NO_UNROLL for (u32 witness = first; witness < first + TRIALS_AT_ONCE; witness++) {
                fe state[WIDTH];
                UNROLL for (u32 i = 0; i < WIDTH; i++)
                    state[i] = i == sponge->written ? fe_from_plain(fe_of(witness)) : sponge->state[i];
                permute(state);
                if (!(fe_to_plain(state[RATE - 1]).words[0] & ((1u << bits) - 1))) global_min(&found->least, witness);
            }
        }
    }
}

KERNEL(32) void send_witness(GLOBAL duplex *sponge, GLOBAL const search *found, GLOBAL fe *message) {
    FOR_GRID (only, 1) {
        observe(sponge, *message = fe_from_plain(fe_of(found->least)));
        sample(sponge);
    }
}
