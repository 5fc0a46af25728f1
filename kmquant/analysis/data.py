"""Recognises pictures whose pixels are data, which a program will read and no person will see."""

import numpy as np

from kmquant.model import ColorKeys, U8Array, distinct, pack, unpack

_CLEAR, _BLACK, _RED, _WHITE = 0, 0xFF000000, 0xFF0000FF, 0xFFFFFFFF
_SAMPLES = 1 << 14


def nine_patch_colors(frame: U8Array) -> ColorKeys | None:
    """The colours of the one-pixel frame, if an H x W x C picture is an Android nine-patch.

    Its frame is transparent or white, with black marks along the top and the left, and perhaps
    more marks, black or red, along the other sides.
    """
    if min(frame.shape[:2]) < 3 or (ground := int(pack(frame[0, :1])[0])) not in (_CLEAR, _WHITE):
        return None
    top, left = pack(frame[0]), pack(frame[:, 0])
    if _BLACK not in top or _BLACK not in left:
        return None
    colors = distinct(top, left, pack(frame[-1]), pack(frame[:, -1]))
    return colors if set(colors.tolist()) <= {ground, _BLACK, _RED} else None


def is_normal_map(frame: U8Array) -> bool:
    """Whether the colours of an H x W x C picture are surface directions.

    They are if nearly all are vectors of unit length or, as some tools do not normalise them, if
    all point out of the surface and on average straight out.
    """
    pixels = frame.reshape(-1, frame.shape[2])
    keys = pack(pixels[:: len(pixels) // _SAMPLES | 1, :3])
    vectors = unpack(distinct(keys))[:, :3] / 127.5 - 1
    if np.mean(abs(np.sqrt(np.square(vectors).sum(axis=1)) - 1) < 0.06) > 0.9:
        return True
    x, y, z = (unpack(keys)[:, :3] / 127.5 - 1).T
    return bool(
        max(abs(x.mean()), abs(y.mean())) < 0.1 and z.mean() > 0.6 and np.mean(z > 0) > 0.99
    )
