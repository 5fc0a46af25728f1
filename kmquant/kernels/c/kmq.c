/* Codes a band of a .kmq bundle's indices, row by row, with the model in kmq.h.
   The decoder walks a tree that has only valid symbols, and reads zeros past the end of its
   input, so no bytes can lead it out of bounds. */
#include "kmq.h"

EXPORT i64 kmq_scratch(void) { return sizeof(Model); }

INLINE void code_band(const int decoding, Model *m, Coder *c, u8 *symbols, i64 height, i64 width,
                      const u8 *palette, int k) {
    for (i64 y = 0; y < height; y++)
        for (i64 x = 0; x < width; x++) {
            u8 *here = symbols + y * width + x;
            Context context;
            find_context(m, here, x, y, width, palette, &context);
            int symbol = code_symbol(decoding, m, c, &context, k, decoding ? 0 : *here);
            if (decoding) *here = symbol;
        }
}

/* `palette` is k RGBA entries in symbol order, and `model` kmq_scratch() zero bytes.
   Returns the coded size; bytes beyond `capacity` are counted but not written. */
EXPORT i64 kmq_encode(const u8 *symbols, i64 height, i64 width, const u8 *palette, i64 k,
                      void *model, u8 *out, i64 capacity) {
    Coder c = {out, 0, capacity, 0, UINT32_MAX, 0};
    start_model(model, palette, k);
    code_band(0, model, &c, (u8 *)symbols, height, width, palette, k);
    put_byte(&c, c.high >> 24);
    return c.at;
}

EXPORT void kmq_decode(const u8 *bytes, i64 size, i64 height, i64 width, const u8 *palette, i64 k,
                       void *model, u8 *symbols) {
    Coder c = {(u8 *)bytes, 0, size, 0, UINT32_MAX, 0};
    for (int i = 0; i < 4; i++) c.value = c.value << 8 | next_byte(&c);
    start_model(model, palette, k);
    code_band(1, model, &c, symbols, height, width, palette, k);
}
