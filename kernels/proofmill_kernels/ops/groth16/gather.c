// Gathers blocks of host memory, in one call and so with one release of Python's GIL. It runs only on the host.

#include "dialect.h"

typedef struct {
    u64 target, source, nbytes;
} copy;

KERNEL(1) void gather(GLOBAL const copy *copies, u32 count) {
    FOR_GRID (i, count) __builtin_memcpy((void *)copies[i].target, (const void *)copies[i].source, copies[i].nbytes);
}
