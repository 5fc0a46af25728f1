"""Writes .h: the bytes of a .raw file as a C array, with the size and the palette."""

import hashlib
import re
from collections.abc import Sequence

import numpy as np

from kmquant.arguments import Bits
from kmquant.formats.packed_rows import packed_rows
from kmquant.formats.png.raster import bit_depth
from kmquant.formats.writing import Request, Writer
from kmquant.model import IndexedImage, U8Array, reindexed

_LINE_DIGITS = 32  # of hexadecimal
#: Fields of libjpeg and libwebp, which a macro of the same name would break.
_FIELDS = re.compile(
    r"(image|output|jpeg|downsampled|crop|scaled|canvas)_(width|height)|quantize_colors"
)

_TEMPLATE = """\
/* Made by kmquant. Rows run from the top down, and each is padded to a whole byte.
   A byte's first pixel is in its top bits. A colour is RGB{depths}, with red in the top bits. */
#ifndef {guard}
#define {guard}

#include <stdint.h>

{constants}

static const uint{size}_t {name}_palette[{colors}] = {{
{palette}
}};

static const uint8_t {name}_indices[{count}] = {{
{indices}
}};

#endif
"""


def identifier(stem: str) -> str:
    """A name for C and C++ that is like a file's. Other alphabets are spelt out by number."""
    spelt_out = "".join(c if c.isascii() else f" u{ord(c):04x} " for c in stem)
    name = "_".join(re.findall("[A-Za-z0-9]+", spelt_out)) or "image"
    return f"image_{name}" if name[0].isdigit() else name


def _packed_colors(colors: U8Array, bits: Bits) -> list[int]:
    """Each entry as one number, made of the top `bits` of its red, green and blue."""
    numbers = np.zeros(len(colors), np.int64)
    for channel, depth in enumerate(bits):
        numbers = numbers << depth | colors[:, channel] >> (8 - depth)
    return list(map(int, numbers))


def _listed(numbers: Sequence[int], bits: int) -> str:
    digits = -(-bits // 4)
    each = _LINE_DIGITS // digits
    lines = (numbers[start : start + each] for start in range(0, len(numbers), each))
    return "\n".join("    " + " ".join(f"0x{n:0{digits}x}," for n in line) for line in lines)


def _constants(name: str, figures: dict[str, int]) -> str:
    """A line for each figure: a macro, which `#if` can test, wherever that is safe."""
    lines = []
    for key, value in figures.items():
        if _FIELDS.fullmatch(f"{name}_{key}"):
            lines.append(f"enum {{ {name}_{key} = {value} }};")
        else:
            lines.append(f"#define {name}_{key} {value}")
    return "\n".join(lines)


def write(image: IndexedImage, request: Request) -> bytes:
    """A header for C and C++. Its names end in lower case, as `INT_WIDTH` is taken."""
    indices = image.frames[0]
    colors = image.colors
    bits = request.bits or (8, 8, 8)
    name = identifier(request.stem)
    depth = bit_depth(len(colors))
    clear = colors[:, 3] == 0
    if clear.sum() > 1:  # the header can name only one transparent entry
        own = np.arange(len(colors))
        indices = reindexed(indices, np.where(clear, clear.argmax(), own).astype(np.uint8))
    rows = packed_rows(indices, depth)
    figures = {
        "width": indices.shape[1],
        "height": indices.shape[0],
        "bits_per_pixel": depth,
        "bytes_per_row": rows.shape[1],
        "colors": len(colors),
    }
    if clear.any():
        figures["transparent"] = int(clear.argmax())
    # Under a guard that two pictures shared, a program would silently get the first for both.
    contents = hashlib.sha256(repr(figures).encode() + colors.tobytes() + rows.tobytes())
    return _TEMPLATE.format(
        name=name,
        guard=f"KMQUANT_{name}_{contents.hexdigest()[:12].upper()}_H",
        depths="".join(map(str, bits)),
        constants=_constants(name, figures),
        size=next(size for size in (8, 16, 32) if sum(bits) <= size),
        colors=len(colors),
        palette=_listed(_packed_colors(colors, bits), sum(bits)),
        count=rows.size,
        indices=_listed(rows.tobytes(), 8),
    ).encode()


WRITER = Writer(write)
