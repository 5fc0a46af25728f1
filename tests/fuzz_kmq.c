/* Feeds the bundle coder arbitrary images and bytes, for `make fuzz`: fuzz_kmq SECONDS SEED.
   Every buffer has its exact size, so that the sanitizers see any step outside. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "../kmquant/kernels/c/kmq.c"

static u64 state;

static u32 below(u32 n) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 33) % n;
}

/* Noise, runs of any length, or the extremes. */
static u8 *make(i64 size, u32 top) {
    u8 *bytes = malloc(size);
    u32 run = 1 << below(10), extremes = !below(4), value = 0;
    for (i64 i = 0; i < size; i++) {
        if (!below(run)) value = extremes ? below(2) * (top - 1) : below(top);
        bytes[i] = value;
    }
    return bytes;
}

static Model *fresh(Model *model) { return memset(model, 0, sizeof *model); }

int main(int count, char **arguments) {
    assert(count == 3);
    time_t end = time(0) + atol(arguments[1]);
    state = atol(arguments[2]);
    Model *model = malloc(sizeof *model);
    long cases = 0;
    for (; time(0) < end; cases++) {
        i64 height = 1 + below(1 << below(9)), width = 1 + below(1 << below(9)), n = height * width;
        i64 k = 1 + below(1 << below(9)), capacity = below(2) ? 16 * n + 8 : below(n + 1);
        u8 *palette = make(4 * k, 256), *symbols = make(n, k), *coded = malloc(capacity), *out = malloc(n);
        i64 size = kmq_encode(symbols, height, width, palette, k, fresh(model), coded, capacity);
        if (size <= capacity) {
            kmq_decode(coded, size, height, width, palette, k, fresh(model), out);
            assert(!memcmp(out, symbols, n));
        }
        /* Then other bytes altogether, or the same ones cut and altered. */
        size = MIN(size, capacity);
        i64 length = below(2 * size + 2);
        u8 *bytes = make(length, 256);
        if (below(2) && length) {
            memcpy(bytes, coded, MIN(size, length));
            bytes[below(length)] = below(256);
        }
        kmq_decode(bytes, length, height, width, palette, k, fresh(model), out);
        for (i64 i = 0; i < n; i++) assert(out[i] < k);
        free(palette), free(symbols), free(coded), free(out), free(bytes);
    }
    free(model);
    printf("%ld cases, no fault\n", cases);
}
