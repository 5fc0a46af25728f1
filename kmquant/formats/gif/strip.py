"""A GIF with only its images, their controls, its profile, its loop count and our mark."""

from kmquant.formats.gif.blocks import LOOPS, PROFILE, REDUCED, parse, profile_block

_SCREEN_BYTES = 13
_LOOP_BYTES = 18
_NEEDED = (b",", b"!\xf9\x04", REDUCED)


def strip(data: bytes) -> bytes:
    file = parse(data)
    parts = [data[: _SCREEN_BYTES + len(file.colors)]]
    for block in map(bytes, file.stored):
        if block.startswith(_NEEDED):
            parts.append(block)
        elif block.startswith(b"!\xff" + PROFILE):
            parts.append(profile_block(file.bare_profile))
        elif block.startswith(b"!\xff") and block.startswith(LOOPS, 2):
            parts.append(block[:_LOOP_BYTES] + b"\0")
    return b"".join([*parts, b";"])
