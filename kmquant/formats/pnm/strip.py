"""A PNM's first picture, without comments."""

import re


def strip(data: bytes) -> bytes | None:
    kind, gap = data[1] - ord("0"), rb"(?:\s|#[^\r\n]*+)++"
    found = re.match(rb"P." + (gap + rb"(\d+)") * (2 if kind in (1, 4) else 3) + rb"\s", data)
    if not found:
        return None
    width, height, *top = map(int, found.groups())
    head = b"P%d\n%d %d\n" % (kind, width, height) + b"".join(b"%d\n" % n for n in top)
    samples = data[found.end() :]
    if kind <= 3:  # written out as text
        return head + re.split(rb"[^\d\s]", re.sub(rb"#[^\r\n]*", b"", samples), maxsplit=1)[0]
    row = width * (3 if kind == 6 else 1) * (1 + (top[0] > 255)) if top else (width + 7) // 8
    return head + samples[: row * height]
