"""An ICO whose PNG images are stripped."""

import struct

from kmquant.formats.png import strip as png
from kmquant.formats.png.chunks import SIGNATURE


def strip(data: bytes) -> bytes:
    """Every size stays, as a viewer picks among them."""
    directory, images, at = [data[:6]], [], 6 + 16 * data[4]
    for entry, size, offset in struct.iter_unpack("<8sII", data[6:at]):
        image = data[offset : offset + size]
        images.append(png.strip(image) if image.startswith(SIGNATURE) else image)
        directory.append(struct.pack("<8sII", entry, len(images[-1]), at))
        at += len(images[-1])
    return b"".join(directory + images)
