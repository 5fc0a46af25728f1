"""The binding of jpeg_scan.c: whether a JPEG scan holds every block."""

import ctypes

import numpy as np
from numpy.typing import NDArray

from kmquant.kernels.library import U8, ArrayOf, Int, Kernel

WHOLE, RAN_OUT, BAD_CODE = range(3)
MAX_BLOCKS = 10  # in a unit, by the standard
_TABLE_BYTES = 272
_SLACK = 512


class JpegScan(ctypes.Structure):
    """What a scan codes, and what was found in it. The C describes each field."""

    _fields_ = tuple(
        (name, Int)
        for name in (
            "units",
            "interval",
            "blocks",
            "first",
            "last",
            "refines",
            "at",
            "copied",
            "spare",
            "doubtful",
        )
    )


_jpeg_scan = Kernel(
    "jpeg_scan", U8, Int, ctypes.POINTER(JpegScan), U8, ArrayOf(np.uint64), U8, U8, returns=Int
)


def walk_scan(
    data: bytes, scan: JpegScan, tables: list[bytes], nonzero: NDArray[np.uint64]
) -> tuple[int, memoryview]:
    """`WHOLE` and the scan's bytes without spare ones, or else the fault. Updates `scan`.

    `data` is the whole file. `tables` has a DC and an AC Huffman table, as files store them, for
    each block of a unit. `nonzero` has a word for each unit if the scan is a progressive one of AC
    coefficients, and carries what earlier scans of its component found.
    """
    assert len(tables) == 2 * scan.blocks <= 2 * MAX_BLOCKS and scan.interval > 0
    assert 0 <= scan.first <= scan.last < 64 and (not scan.first or len(nonzero) >= scan.units)
    codes = b"".join(table[:_TABLE_BYTES].ljust(_TABLE_BYTES, b"\0") for table in tables)
    unstuffed = np.empty(len(data) + _SLACK, np.uint8)
    copy = np.empty(len(data), np.uint8)
    file = np.frombuffer(data, np.uint8)
    fault = _jpeg_scan(
        file, len(data), scan, np.frombuffer(codes, np.uint8), nonzero, unstuffed, copy
    )
    copy.resize(scan.copied, refcheck=False)
    return fault, copy.data
