"""What a video's colour tags mean: the matrix to RGB, and the way from there to sRGB.

The tags are code points of ITU-T H.273. Tables are made with Python's own arithmetic, since
NumPy's powers round differently from one instruction set to the next.
"""

import math
from functools import cache

import numpy as np

from kmquant.color.icc import COLORANTS, as_profile, is_measurable, matrix_tags, srgb_curve
from kmquant.kernels.video import Light
from kmquant.model import F32Array, F64Array, Tags

GBR = 0
BT709 = 1
UNSPECIFIED = 2
BT601 = 6
GREY = -1  # not a code point: the first plane stands for all three channels
_LINEAR = 8
_PQ = 16
_HLG = 18
HDR = (_PQ, _HLG)


def _ycbcr(red: float, blue: float) -> list[list[float]]:
    """From Y, Cb and Cr to RGB, given the shares of red and blue in Y."""
    green = 1 - red - blue
    from_cb = 2 * (1 - blue)
    from_cr = 2 * (1 - red)
    return [[1, 0, from_cr], [1, -from_cb * blue / green, -from_cr * red / green], [1, from_cb, 0]]


MATRICES: dict[int, list[list[float]]] = {
    GREY: [[1, 0, 0], [1, 0, 0], [1, 0, 0]],
    GBR: [[0, 0, 1], [1, 0, 0], [0, 1, 0]],
    BT709: _ycbcr(0.2126, 0.0722),
    4: _ycbcr(0.30, 0.11),
    **dict.fromkeys((5, BT601), _ycbcr(0.299, 0.114)),
    7: _ycbcr(0.212, 0.087),
    8: [[1, -1, 1], [1, 1, 0], [1, -1, -1]],  # YCgCo
    9: _ycbcr(0.2627, 0.0593),
}
_POWERS = {4: 2.2, _LINEAR: 1.0}  # Chromium shows video's other curves as sRGB's

_TOP_CODE = 4095
_BRIGHTEST = 16383  # so that a step of light is at most a fifth of a level of sRGB
# Paper white in HDR, and the usual brightest highlight.
_WHITE_NITS = 203
_PEAK_NITS = 1000
_KNEE = 0.5  # of white. HDR's light is kept up to here, and the rest is squeezed in above


@cache
def to_codes(matrix: int, full_range: bool, bits: int, top: int) -> F32Array:
    """The 3 x 4 matrix from three samples, and 1, to RGB from 0 to `top`."""
    step = 1 << bits - 8
    largest = (1 << bits) - 1
    luma = (0, largest) if full_range else (16 * step, 219 * step)
    chroma = (128 * step, largest if full_range else 224 * step)
    zeros, spans = np.array([luma] * 3 if matrix == GBR else [luma, chroma, chroma]).T
    weights = np.array(MATRICES[matrix]) * top / spans
    return np.column_stack([weights, -(weights * zeros).sum(axis=1)]).astype(np.float32)


def _light(transfer: int, code: float) -> float:
    """The light of a code from 0 to 1, where white is 1. The HDR curves are those of BT.2100."""
    if transfer == _PQ:
        root = math.pow(code, 1 / 78.84375)
        ratio = max(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
        return math.pow(ratio, 16384 / 2610) * 10_000 / _WHITE_NITS
    if transfer == _HLG:
        upper = (math.exp((code - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return (code * code / 3 if code <= 0.5 else upper) * _PEAK_NITS / _WHITE_NITS
    return math.pow(code, _POWERS[transfer]) if transfer in _POWERS else srgb_curve(code)


def _gain(transfer: int, light: float) -> float:
    """What brings an HDR pixel, whose brightest channel has this light, within sRGB's white."""
    if transfer not in HDR or light == 0:
        return 1
    peak = _PEAK_NITS / _WHITE_NITS
    shown = light * math.pow(light / peak, 0.2) if transfer == _HLG else light  # a display's gamma
    if shown > _KNEE:  # Reinhard's curve, which reaches white at the peak
        over = (shown - _KNEE) / (1 - _KNEE)
        most = (peak - _KNEE) / (1 - _KNEE)
        shown = _KNEE + (1 - _KNEE) * min(over * (1 + over / most**2) / (1 + over), 1)
    return shown / light


def _linear(primaries: int) -> Tags:
    return Tags(cicp=bytes([primaries, _LINEAR, 0, 1]))


def _to_xyz(primaries: int) -> F64Array:
    tags = matrix_tags(as_profile(_linear(primaries)) or b"")
    assert tags
    return np.array([np.frombuffer(tags[name], ">i4", 3, 8) / 65536 for name in COLORANTS]).T


@cache
def to_srgb(primaries: int, transfer: int) -> Light | None:
    """The tables for these tags; None if the codes show as sRGB, as those of unknown tags do."""
    if primaries == UNSPECIFIED or not is_measurable(_linear(primaries)):
        primaries = BT709
    if primaries == BT709 and transfer not in (*_POWERS, *HDR):
        return None
    lights = [_light(transfer, code / _TOP_CODE) for code in range(_TOP_CODE + 1)]
    gains = [_gain(transfer, light) for light in lights]
    gamut = np.zeros((3, 4), np.float32)
    gamut[:, :3] = (np.linalg.solve(_to_xyz(BT709), _to_xyz(primaries)) * _BRIGHTEST).round()
    halfway = [srgb_curve((level + 0.5) / 255) * _BRIGHTEST for level in range(255)]
    encoded = np.searchsorted(halfway, np.arange(_BRIGHTEST + 1)).astype(np.uint8)
    return Light(np.array(lights, np.float32), np.array(gains, np.float32), gamut, encoded)
