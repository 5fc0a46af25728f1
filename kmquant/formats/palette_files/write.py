"""A palette with each colour's share of the pixels, as a file."""

import json

import numpy as np

from kmquant.formats.png import write as png_write
from kmquant.model import IndexedImage, U8Array, to_hex

_SWATCH = 32  # pixels


def encode(colors: U8Array, shares: list[float], format: str) -> bytes:
    """As "text" (colour and share), "hex", "css", "gpl", "pal" (JASC), "json" or "png"."""
    if format == "png":
        strip = np.arange(len(colors), dtype=np.uint8).repeat(_SWATCH)
        return png_write.encode(IndexedImage(np.tile(strip, (1, _SWATCH, 1)), colors), "default")
    rows = list(zip(to_hex(colors), colors[:, :3].tolist(), shares, strict=True))
    if format == "pal":  # with the line ends that its first readers insist on
        lines = ["JASC-PAL", "0100", str(len(rows)), *(f"{r} {g} {b}" for _, (r, g, b), _ in rows)]
        return "".join(f"{line}\r\n" for line in lines).encode()
    if format == "json":
        entries = (
            json.dumps({"hex": h, "rgb": rgb, "share": round(share, 6)}) for h, rgb, share in rows
        )
        lines = ["[", ",\n".join(f"  {entry}" for entry in entries), "]"]
    elif format == "css":
        lines = [
            f"  --color-{n}: {h}; /* {share:.1%} */" for n, (h, _, share) in enumerate(rows, 1)
        ]
        lines = [":root {", *lines, "}"]
    elif format == "gpl":
        lines = [f"{r:3} {g:3} {b:3}\t{h} {share:.1%}" for h, (r, g, b), share in rows]
        lines = ["GIMP Palette", "Name: kmquant", "#", *lines]
    else:
        lines = [h if format == "hex" else f"{h} {share:6.1%}" for h, _, share in rows]
    return "".join(f"{line}\n" for line in lines).encode()
