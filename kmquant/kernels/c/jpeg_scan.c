/* Tells whether a JPEG scan holds every block, by walking its Huffman codes (ITU-T T.81, annexes F
   and G) without computing a pixel. libjpeg makes up what is missing and only prints a warning, so
   its caller cannot know. The walk also copies the scan without the spare bytes that some cameras
   leave before markers, about which libjpeg would print as well.

   A scan is a row of units (MCUs) of a few blocks each, cut into intervals by restart markers. */
#include "common.h"

#define QUICK_BITS 10
enum { LENGTH_SHIFT = 8, SYMBOL_MASK = 255 }; /* an entry of a quick table */
enum { RUN_SHIFT = 4, SIZE_MASK = 15 };       /* a symbol: a run of zeros, and a coefficient's bits */
#define TABLE_BYTES 272 /* how many codes have each of 16 lengths, and then their symbols */
#define MAX_BLOCKS 10
#define SLACK 512     /* zeros after an interval: more than one block can read */
#define FLUSH_BYTES 4 /* what a hardware coder may spill when it empties its register */

enum { WHOLE, RAN_OUT, BAD_CODE };

typedef struct {
    i64 units, interval, blocks; /* units in all, units between restarts, and blocks in a unit */
    i64 first, last, refines;    /* the coefficients coded, and whether by one more bit each */
    i64 at;                      /* where the data starts; afterwards, where the next marker does */
    i64 copied;                  /* results: the bytes in the copy, */
    i64 spare, doubtful;         /* the intervals with spare bytes, and those that seem damaged */
} JpegScan;

typedef struct {
    u16 quick[1 << QUICK_BITS]; /* length << LENGTH_SHIFT | symbol, by the next bits; 0 for a longer code */
    i32 end[17], offset[17];    /* by length: the first code unused, and code to symbol's place */
    const u8 *symbols;
} Huffman;

typedef struct {
    const u8 *bytes;
    i64 at, size;     /* in bits */
    i64 loaded;       /* the value of `at` for which `window` holds the next 57 bits or more */
    u64 window;
    i64 empty_blocks; /* what is left of a progressive scan's run of blocks with nothing new */
} Bits;

static void build(Huffman *table, const u8 *counts) {
    memset(table->quick, 0, sizeof table->quick);
    table->symbols = counts + 16;
    for (i32 length = 1, code = 0, place = 0; length <= 16; length++, code *= 2) {
        table->offset[length] = place - code;
        for (int n = counts[length - 1]; n && code < 1 << length && place < 256; n--, code++, place++)
            for (int rest = QUICK_BITS - length, i = 0; rest >= 0 && i < 1 << rest; i++)
                table->quick[code << rest | i] = length << LENGTH_SHIFT | table->symbols[place];
        table->end[length] = code;
    }
}

/* The next 16 bits. */
INLINE u32 peek(Bits *bits) {
    if (bits->at - bits->loaded > 41) {
        memcpy(&bits->window, bits->bytes + (bits->at >> 3), 8);
        bits->window = __builtin_bswap64(bits->window) << (bits->at & 7);
        bits->loaded = bits->at;
    }
    return bits->window << (bits->at - bits->loaded) >> 48;
}

/* The next symbol, or -1 if no code fits. */
INLINE int symbol(Bits *bits, const Huffman *table) {
    i32 next = peek(bits), entry = table->quick[next >> (16 - QUICK_BITS)];
    if (entry) return bits->at += entry >> LENGTH_SHIFT, entry & SYMBOL_MASK;
    for (int length = QUICK_BITS + 1; length <= 16; length++)
        if (next >> (16 - length) < table->end[length])
            return bits->at += length, table->symbols[(next >> (16 - length)) + table->offset[length]];
    return bits->at += 16, -1;
}

INLINE i64 run_of_blocks(Bits *bits, int size) {
    i64 run = (1 << size) + (peek(bits) >> (16 - size));
    return bits->at += size, run;
}

/* These three pass over one block, and return whether its codes make sense. */
INLINE int block_from_dc(Bits *bits, const Huffman *tables, int last) {
    int size = symbol(bits, tables);
    if (size < 0 || size > 15) return 0;
    bits->at += size;
    for (int k = 1; k <= last; k++) {
        int code = symbol(bits, tables + 1);
        if (code < 0) return 0;
        if (!(code & SIZE_MASK) && code != 0xf0) break;
        k += code >> RUN_SHIFT;
        bits->at += code & SIZE_MASK;
        if (k > last && code != 0xf0) return 0;
    }
    return 1;
}

INLINE int first_band(Bits *bits, const Huffman *table, int first, int last, u64 *nonzero) {
    for (int k = first; k <= last && !bits->empty_blocks; k++) {
        int code = symbol(bits, table);
        if (code < 0) return 0;
        if (code & SIZE_MASK) {
            if ((k += code >> RUN_SHIFT) > last) return 0;
            *nonzero |= 1ull << k;
            bits->at += code & SIZE_MASK;
        } else if (code == 0xf0) k += 15;
        else bits->empty_blocks = run_of_blocks(bits, code >> RUN_SHIFT);
    }
    bits->empty_blocks -= bits->empty_blocks > 0;
    return 1;
}

/* Runs count only coefficients that are still zero; each of the others takes one bit. */
INLINE int refined_band(Bits *bits, const Huffman *table, int first, int last, u64 *nonzero) {
    u64 ahead = ~0ull << first & ~0ull >> (63 - last);
    while (ahead && !bits->empty_blocks) {
        int code = symbol(bits, table), is_new = code & SIZE_MASK;
        if (code < 0 || is_new > 1) return 0;
        if (!is_new && code != 0xf0) {
            bits->empty_blocks = run_of_blocks(bits, code >> RUN_SHIFT);
            break;
        }
        u64 zeros = ahead & ~*nonzero;
        for (int run = code >> RUN_SHIFT; run; run--) zeros &= zeros - 1;
        if (is_new && !zeros) return 0;
        u64 passed = zeros ^ (zeros - 1); /* up to the lowest bit set, or all if none is */
        bits->at += is_new + __builtin_popcountll(ahead & passed & *nonzero);
        *nonzero |= is_new ? zeros & passed : 0;
        ahead &= ~passed;
    }
    bits->at += __builtin_popcountll(ahead & *nonzero);
    bits->empty_blocks -= bits->empty_blocks > 0;
    return 1;
}

INLINE int unit(Bits *bits, const JpegScan *scan, const Huffman *tables, u64 *nonzero) {
    for (int block = 0; block < scan->blocks; block++, tables += 2) {
        int sound = 1;
        if (scan->first && scan->refines) sound = refined_band(bits, tables + 1, scan->first, scan->last, nonzero);
        else if (scan->first) sound = first_band(bits, tables + 1, scan->first, scan->last, nonzero);
        else if (scan->refines) bits->at++;
        else sound = block_from_dc(bits, tables, scan->last);
        if (bits->at > bits->size) return RAN_OUT;
        if (!sound) return BAD_CODE;
    }
    return WHOLE;
}

/* Whether the rest of the current byte is all `bit`. Coders pad with ones, and a few with zeros. */
INLINE int padded_with(const Bits *bits, int bit) {
    int mask = (1 << (-bits->at & 7)) - 1;
    return (bits->bytes[bits->at >> 3] & mask) == mask * bit;
}

/* Whether the bytes after an interval's last unit show that the walk lost its place in damaged
   data, and so ended early. Then it stops in mid-code, or what is left is itself whole units. */
static int seems_damaged(Bits bits, const JpegScan *scan, const Huffman *tables) {
    i64 used = (bits.at + 7) / 8, size = bits.size / 8, fill = size - 1;
    if (size - used <= FLUSH_BYTES) return 0;
    while (fill && bits.bytes[fill - 1] == bits.bytes[fill]) fill--;
    if (fill <= used) return used - fill >= 16; /* blocks read from filler: an unfinished download */
    if (!padded_with(&bits, 1) && !padded_with(&bits, 0)) return 1;
    if (scan->refines) return 0; /* more units cannot be read without their blocks' past */
    for (u64 nonzero = 0; bits.empty_blocks = 0, unit(&bits, scan, tables, &nonzero) == WHOLE;)
        if (bits.size - bits.at < 8 && padded_with(&bits, 1)) return 1;
    return 0;
}

/* Walks the scan that starts at `scan->at` in a file of `size` bytes. `codes` has a DC and an AC
   table for each block of a unit. If `first` is above 0, `nonzero` has a bit for each coefficient of
   each unit, kept from scan to scan. `unstuffed` holds size + SLACK bytes, and `copy` holds size. */
EXPORT i64 jpeg_scan(const u8 *data, i64 size, JpegScan *scan, const u8 *codes, u64 *nonzero, u8 *unstuffed, u8 *copy) {
    Huffman tables[2 * MAX_BLOCKS];
    for (int i = 0; i < 2 * scan->blocks; i++) build(tables + i, codes + i * TABLE_BYTES);
    i64 at = scan->at, copied = 0;
    for (i64 done = 0, number = 0; done < scan->units; number++) {
        if (number) {
            while (at < size && data[at] == 0xff) at++;
            if (at == size || data[at] != 0xd0 + (number - 1) % 8) return RAN_OUT;
            copy[copied++] = 0xff;
            copy[copied++] = data[at++];
        }
        i64 start = at, count = 0; /* in the file, a zero follows each 0xff that is no marker */
        for (; at < size; at++) {
            if (data[at] == 0xff && (at + 1 == size || data[at + 1])) break;
            unstuffed[count++] = data[at];
            if (data[at] == 0xff) at++;
        }
        memset(unstuffed + count, 0, SLACK);
        Bits bits = {unstuffed, 0, 8 * count, -64, 0, 0};
        for (i64 end = MIN(done + scan->interval, scan->units); done < end; done++) {
            int fault = unit(&bits, scan, tables, nonzero + (scan->first ? done : 0));
            if (fault) return fault;
        }
        i64 kept = at - start;
        for (i64 i = (bits.at + 7) / 8; i < count; i++) kept -= 1 + (unstuffed[i] == 0xff);
        if (kept < at - start) {
            scan->spare++;
            scan->doubtful += seems_damaged(bits, scan, tables);
        }
        memcpy(copy + copied, data + start, kept);
        copied += kept;
    }
    scan->at = at;
    scan->copied = copied;
    return WHOLE;
}
