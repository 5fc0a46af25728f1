"""Rows of samples that are narrower than a byte."""

import numpy as np

from kmquant.model import U8Array


def packed_rows(samples: U8Array, depth: int, stride: int | None = None) -> U8Array:
    """H x W samples of 1, 2, 4 or 8 bits, with the first of each byte in its top bits.

    Each row is padded with zeros to `stride` bytes, or else to the next whole byte.
    """
    height, width = samples.shape
    in_a_byte = 8 // depth
    rows = np.zeros((height, stride or -(-width // in_a_byte)), np.uint8)
    for place in range(in_a_byte):
        part = samples[:, place::in_a_byte]
        rows[:, : part.shape[1]] |= part << (8 - depth * (place + 1))
    return rows
