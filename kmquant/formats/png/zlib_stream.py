"""One zlib stream from libdeflate, made on several threads when the input is large."""

import deflate

from kmquant.kernels.png import deflate_end
from kmquant.machine import in_threads

PIECE_BYTES = 1 << 20


def _left_open(stream: bytearray) -> bytearray:
    """Unmark the last block, and reach a byte boundary with an empty stored block."""
    last, end = deflate_end(stream)
    stream[last // 8] &= ~(1 << last % 8)
    if -end % 8 < 3:  # the padding, which is zeros, is too short for the new block's header
        stream.append(0)
    return stream + b"\0\0\xff\xff"


def compress(data: memoryview, level: int) -> bytes:
    """Pieces are cut by size alone, so the bytes do not depend on the number of threads."""
    size = -(-len(data) // max(len(data) // PIECE_BYTES, 1))

    def piece(start: int) -> bytearray:
        stream = deflate.deflate_compress(data[start : start + size], level)
        return _left_open(stream) if start + size < len(data) else stream

    pieces = in_threads(piece, range(0, len(data), size))
    return b"".join([b"\x78\xda", *pieces, deflate.adler32(data).to_bytes(4)])
