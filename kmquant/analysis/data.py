"""Tells pictures from files whose pixels are data, which a program will read and nobody will see.

No list of the kinds of data would be complete. So this asks instead whether the steps between
neighbouring pixels are those of a picture, in several ways.
"""

from collections.abc import Iterable

import numpy as np

from kmquant.kernels.steps import Steps
from kmquant.model import ColorKeys, Picture, U8Array, distinct, pack, unpack

_CLEAR, _BLACK, _RED, _WHITE = 0, 0xFF000000, 0xFF0000FF, 0xFFFFFFFF
_SAMPLES = 1 << 14
_STEPS = 1 << 15  # that are sampled from a frame, along each axis
_LONGEST_STEP, _STEEP = 64, 3  # levels
#: Light and shade move all three channels together. Independent channels give a third on this
#: measure, and screenshots, charts and photos 0.48 or more.
_LEAST_IN_LIGHT = 0.42
#: A picture's edges are soft or its areas grainy. Steps between flat patches are a quarter at most.
_MOST_LONE = 0.85
#: Its slopes are gentle or curved. Straight ones are under a third, but most of a field or a table.
_MOST_ON_RAMPS = 0.45
#: A small field has few ramps between its corners, but then its channels are partly apart too.
_PARTLY_IN_LIGHT, _MOST_ON_RAMPS_IF_APART = 0.62, 0.35
#: The ramps of a dim table are steep only over several pixels, as are a picture's gradients.
_STRIDE, _MOST_ON_LONG_RAMPS = 4, 0.55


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


def _holds_directions(frame: U8Array) -> bool:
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


def _has_ramps(steps: Steps, strides: Steps) -> bool:
    is_partly_apart = steps.in_light < _PARTLY_IN_LIGHT * steps.length
    most = _MOST_ON_RAMPS_IF_APART if is_partly_apart else _MOST_ON_RAMPS
    return bool(
        steps.on_ramps > most * steps.climb
        or strides.on_ramps > _MOST_ON_LONG_RAMPS * strides.climb
    )


def sign_of_data(pictures: Iterable[Picture]) -> str | None:
    """What is unlike a picture in these frames, in words for a report; None if nothing is."""
    steps, strides = (Steps(longest=_LONGEST_STEP, steep=_STEEP) for _ in range(2))
    for number, picture in enumerate(pictures):
        frame = picture.frames[0]
        # The slopes of a surface can rise and fall together, and would then pass for shading.
        if number == 0 and _holds_directions(frame):
            return "its colours are directions, as in a normal map"
        for sums, stride in ((steps, 1), (strides, _STRIDE)):
            sums.add(frame, stride, every=frame[..., 0].size // _STEPS | 1)
    if steps.in_light < _LEAST_IN_LIGHT * steps.length:
        return "its channels vary apart, unlike a picture's"
    if min(steps.moves) == 0 < steps.length:
        return "one of its channels never changes, unlike a picture's"
    if steps.lone > _MOST_LONE * steps.length:
        return "it is all flat patches with hard edges, as a mask is"
    if _has_ramps(steps, strides):
        return "it is made of straight ramps, as distance fields and look-up tables are"
    return None
