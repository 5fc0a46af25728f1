"""A slow .kmq decoder that follows docs/kmq-format.md and shares nothing with the product."""

import struct
import zlib
from collections import defaultdict

MASK = 2**32 - 1
OFFSETS = [(-1, 0), (0, -1), (1, -1), (-1, -1), (-2, 0), (0, -2),
           (2, -1), (1, -2), (-2, -1), (-1, -2), (-3, 0), (3, -1)]  # fmt: skip
FIRST, LAST = (100, 70, 25, 100, 100, 100), (10, 10, 20, 20, 10, 14)

SQUASH, falling = {}, 2**32
for x in range(2048):
    SQUASH[x] = 2**47 // (2**32 + falling)
    SQUASH[-x] = 32768 - SQUASH[x]
    falling = falling * 4278222805 >> 32


def bits(n):
    return max(n.bit_length(), 1)


def clamp(n, low, high):
    return max(low, min(n, high))


def word(*values):
    return int.from_bytes(bytes(values), "little")


def mix(h, v):
    m = (h + v + 1) * 0x9E3779B1 & MASK
    return m ^ m >> 15


class Coder:
    def __init__(self, data):
        self.rest, self.cells = iter(data[4:]), defaultdict(int)
        self.low, self.high, self.value = 0, MASK, int.from_bytes(data[:4].ljust(4, b"\0"), "big")

    def odds(self, names):
        total = (sum(self.cells[name] for name in enumerate(names)) + 2**31 & MASK) - 2**31
        return SQUASH[clamp(total >> 12, -2047, 2047)]

    def bit(self, *names):
        p = self.odds(names)
        split = self.low + ((self.high - self.low) * p >> 15)
        bit = int(self.value <= split)
        self.low, self.high = (self.low, split) if bit else (split + 1, self.high)
        while self.low >> 24 == self.high >> 24:
            self.low, self.high = self.low << 8 & MASK, self.high << 8 & MASK | 255
            self.value = self.value << 8 & MASK | next(self.rest, 0)
        self.learn(names, bit)
        return bit

    def learn(self, names, bit):
        miss = bit * 32768 - self.odds(names)
        for name in enumerate(names) if abs(miss) >= 32 else ():
            i, n = name[0], self.cells[name] & 15
            rate = 16 * (LAST[i] + ((FIRST[i] - LAST[i]) * 3 // (3 + n) if n < 15 else 0))
            self.cells[name] = self.cells[name] + (miss + 32 >> 6) * rate + (n < 15) & MASK


def mean(colours):
    return [sum(channel) // len(colours) for channel in zip(*colours, strict=True)]


def decode_symbol(coder, n, eight, last_seen, colour):
    contexts = [mix(0, word(n[0], n[1])), mix(0, word(n[0], n[4], n[10])), mix(eight, word(*n[8:]))]
    slots = [context >> 19 for context in contexts]
    if len(set(n[:4])) == 1:
        again, same = last_seen == n[0], tuple(s == n[0] for s in n[4:])
        if coder.bit(
            *((slot, 0) for slot in slots), ("run", same, again), ("run", again), ("run", again)
        ):
            return n[0]
    channels = list(zip(*(colour[s] for s in n[:4]), strict=True))
    guess = [5 * w + 4 * north + 2 * ne - 3 * nw for w, north, ne, nw in channels]
    busy = sum(abs(w - nw) + abs(north - nw) + abs(north - ne) for w, north, ne, nw in channels)
    rough = clamp(bits(busy**2) - 4, 0, 15)
    lo, hi, depth, path = 0, len(colour), 0, 1
    while hi - lo > 1:
        if depth == 4:
            slots, path = [mix(context, path) >> 19 for context in contexts], 1
        mid = (lo + hi) // 2
        where = [1 if lo <= s < mid else 2 if mid <= s < hi else 0 for s in (*n[:6], last_seen)]
        sides = list(zip(guess, mean(colour[lo:mid]), mean(colour[mid:hi]), strict=True))
        lean = sum(g * (b - a) - 4 * (b * b - a * a) for g, a, b in sides)
        scale = bits(sum((b - a) ** 2 for _, a, b in sides)) + 3
        step = clamp(bits(lean**2) - scale, 0, 15) * 2 + (lean > 0)
        hashed = [(slot, path) for slot in slots]
        bit = coder.bit(*hashed, (depth, *where), (depth, step, rough), (mid, step, *where[:2]))
        lo, hi = (mid, hi) if bit else (lo, mid)
        path, depth = 2 * path + bit, depth + 1
    return lo


def decode_band(data, height, width, colour):
    coder, recent, symbols = Coder(data), {}, {}
    for y in range(height):
        for x in range(width):
            n = [symbols.get((x + dx, y + dy), 0) for dx, dy in OFFSETS]
            eight = mix(mix(0, word(*n[:4])), word(*n[4:8]))
            symbols[x, y] = decode_symbol(coder, n, eight, recent.get(eight >> 14, 0), colour)
            recent[eight >> 14] = symbols[x, y]
    return [[symbols[x, y] for x in range(width)] for y in range(height)]


def decode(data):
    """Rows of indices, and the RGBA palette."""
    assert data[:5] == b"\x89KMQ\x01" and zlib.crc32(data[:-4]) == word(*data[-4:])
    method, _, last, width, height, _, _, _, alphas, tags = struct.unpack_from(
        "<3B2I2QiHB", data, 5
    )
    k, at = last + 1, 39
    alpha = data[at + 3 * k : at + 3 * k + alphas].ljust(k, b"\xff")
    palette = [[*data[at + 3 * i : at + 3 * i + 3], alpha[i]] for i in range(k)]
    at += 3 * k + alphas
    for _ in range(tags):
        at += 5 + word(*data[at + 1 : at + 5])
    if method == 1:
        depth, plain = min(d for d in (1, 2, 4, 8) if k <= 2**d), zlib.decompress(data[at:-4])
        size = len(plain) // height
        lines = [
            "".join(f"{b:08b}" for b in plain[y * size + 1 : (y + 1) * size]) for y in range(height)
        ]
        return [
            [int(line[x * depth : (x + 1) * depth], 2) for x in range(width)] for line in lines
        ], palette
    order, at, rows = data[at : at + k], at + k, []
    band_rows = -(-height // -(-width * height // 2**18))
    while len(rows) < height:
        size = word(*data[at : at + 4])
        band, at = data[at + 4 : at + 4 + size], at + 4 + size
        rows += decode_band(
            band, min(band_rows, height - len(rows)), width, [palette[i] for i in order]
        )
    return [[order[symbol] for symbol in row] for row in rows], palette
