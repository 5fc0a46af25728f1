"""A TGA without its ID field, and whatever follows its pixels."""

import struct


def strip(data: bytes) -> bytes:
    entries, entry_bits, width, height, bits = struct.unpack_from("<HB4xHHB", data, 5)
    start, size = 18 + data[0], (bits + 7) // 8
    at, left = start + data[1] * entries * ((entry_bits + 7) // 8), width * height
    while left > 0 and data[2] & 8:  # run-length packets
        count = (data[at] & 127) + 1
        at, left = at + 1 + size * (1 if data[at] & 128 else count), left - count
    return b"\0" + data[1:18] + data[start : at + size * max(left, 0)]
