"""ICC profiles of three curves and a matrix: making one from PNG's other tags, and reading one.

A profile is the one form of gAMA, cHRM and cICP that every consumer takes.
"""

import struct
from collections.abc import Callable

import numpy as np

from kmquant.errors import KmquantError
from kmquant.model import F64Array, Tags, U8Array

SRGB_CICP = bytes([1, 13, 0, 1])
#: White, red, green and blue as x, y.
SRGB_PRIMARIES = (0.3127, 0.3290, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)

CURVES = (b"rTRC", b"gTRC", b"bTRC")
COLORANTS = (b"rXYZ", b"gXYZ", b"bXYZ")

_OF_MATRIX = {*CURVES, *COLORANTS, b"wtpt", b"chad", b"cicp"}
_MOST_TAGS = 100
_RGB_DISPLAY = b"mntrRGB XYZ "
_D65 = SRGB_PRIMARIES[:2]
_D50 = (0.9642, 1.0, 0.8249)
_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)

# Code points of ITU-T H.273. 2 is "unspecified".
_PRIMARIES: dict[int, tuple[float, ...]] = {
    **dict.fromkeys((1, 2), SRGB_PRIMARIES),
    5: (*_D65, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06),
    **dict.fromkeys((6, 7), (*_D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070)),
    9: (*_D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),
    12: (*_D65, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),
}
_POWERS = {4: 2.2, 5: 2.8, 8: 1.0}
_LIKE_SRGB = (1, 2, 6, 13, 14, 15)  # browsers show stills with a video curve as sRGB


def srgb_curve(value: float) -> float:
    return value / 12.92 if value <= 0.04045 else float(((value + 0.055) / 1.055) ** 2.4)


def is_measurable(tags: Tags) -> bool:
    """Whether the colours can be taken to sRGB, and so be scored. HDR cannot."""
    return not tags.cicp or (tags.cicp[0] in _PRIMARIES and tags.cicp[1] in (*_POWERS, *_LIKE_SRGB))


def are_srgb_primaries(chrm: bytes) -> bool:
    """Whether the data of a cHRM chunk states sRGB's, but for rounding."""
    return bool(abs(np.frombuffer(chrm, ">u4") / 1e5 - SRGB_PRIMARIES).max() <= 2e-4)


def as_profile(tags: Tags) -> bytes | None:
    """The profile that the tags amount to, in PNG's order of precedence. None is sRGB."""
    power: float | None = None
    primaries: tuple[float, ...] = SRGB_PRIMARIES
    low = 0
    high = 255
    if tags.cicp:
        gamut, transfer, _, full_range = tags.cicp
        if not is_measurable(tags):
            raise KmquantError(
                f"HDR or unusual colour (cICP {gamut}, {transfer}) cannot be converted to sRGB; "
                "only PNG and .kmq output can carry it"
            )
        primaries = _PRIMARIES[gamut]
        power = _POWERS.get(transfer)
        low, high = (0, 255) if full_range else (16, 235)
    elif tags.icc:
        return tags.icc
    else:
        if tags.gamma and abs(int.from_bytes(tags.gamma) - 45455) > 100:  # 1/2.2 stands for sRGB
            power = 1e5 / max(int.from_bytes(tags.gamma), 1)
        if tags.primaries and not are_srgb_primaries(tags.primaries):
            primaries = tuple(value / 1e5 for value in struct.unpack(">8I", tags.primaries))
    if (power, primaries, low) == (None, SRGB_PRIMARIES, 0):
        return None

    def curve(code: int) -> float:
        value = min(max((code - low) / (high - low), 0), 1)
        return srgb_curve(value) if power is None else float(value**power)

    try:
        return _build(_colorants(primaries), curve)
    except (np.linalg.LinAlgError, ZeroDivisionError, struct.error):  # nonsense, as viewers take it
        return None


def _colorants(primaries: tuple[float, ...]) -> F64Array:
    """XYZ of red, green and blue, as rows, adapted to D50."""
    x, y = np.array(primaries).reshape(4, 2).T
    xyz = np.array([x, y, 1 - x - y])
    white = xyz[:, 0] * (1 / primaries[1])
    matrix = xyz[:, 1:] * np.linalg.solve(xyz[:, 1:], white)
    gains = (_BRADFORD @ _D50) / (_BRADFORD @ white)
    return np.asarray(
        np.linalg.solve(_BRADFORD, gains[:, None] * (_BRADFORD @ matrix)).T, np.float64
    )


def _fixed(values: F64Array | tuple[float, ...]) -> bytes:
    return struct.pack(">3i", *(round(value * 65536) for value in values))


def _build(colorants: F64Array, curve: Callable[[int], float]) -> bytes:
    """A version 2 display profile."""
    table = struct.pack(">I256H", 256, *(round(curve(code) * 65535) for code in range(256)))
    tags = {}
    for letter, xyz in zip((b"r", b"g", b"b"), colorants, strict=True):
        tags[letter + b"XYZ"] = b"XYZ \0\0\0\0" + _fixed(xyz)
        tags[letter + b"TRC"] = b"curv\0\0\0\0" + table
    return profile_of(tags, version=2)


def profile_of(
    colors: dict[bytes, bytes],
    *,
    version: int,
    revision: int = 0x10,
    intent: int = 0,
    kind: bytes = _RGB_DISPLAY,
) -> bytes:
    """A profile of version 2 or 4 with these tags. Equal ones share their data.

    `kind` has the header's class of device, its colour space and the connection space.
    """
    if version == 2:
        name = b"desc\0\0\0\0" + struct.pack(">I", 4) + b"RGB\0" + bytes(78)
        rights = b"text\0\0\0\0none\0"
    else:
        name, rights = (
            struct.pack(">4s4xII4sII", b"mluc", 1, 12, b"enUS", 2 * len(text), 28)
            + text.encode("utf-16-be")
            for text in ("RGB", "none")
        )
    tags = {b"desc": name, b"cprt": rights, b"wtpt": b"XYZ \0\0\0\0" + _fixed(_D50), **colors}
    index = struct.pack(">I", len(tags))
    data = b""
    start = 132 + 12 * len(tags)
    places: dict[bytes, int] = {}
    for tag, body in tags.items():
        if body not in places:
            places[body] = start + len(data)
            data += body + bytes(-len(body) % 4)
        index += tag + struct.pack(">II", places[body], len(body))
    date = struct.pack(">6H", 2000, 1, 1, 0, 0, 0)
    fields = (start + len(data), version, revision, kind, date, b"acsp", intent)
    header = struct.pack(">I4xBB2x12s12s4s24xI", *fields) + _fixed(_D50)
    return header.ljust(128, b"\0") + index + data


def curve_of(tag: bytes, codes: F64Array) -> F64Array:
    """The light for each of `codes`, from 0 to 1, under a `curv` or `para` tag."""
    if tag[:4] == b"curv":
        table = np.frombuffer(tag, ">u2", int.from_bytes(tag[8:12]), 12)
        if len(table) > 1:
            return np.asarray(np.interp(codes, np.linspace(0, 1, len(table)), table / 65535))
        return codes ** (float(table[0]) / 256 if len(table) else 1)
    count = {b"para\0\0": 1, b"para\0\3": 5}[tag[:4] + tag[8:10]]  # a power, or sRGB's form
    power, gain, offset, slope, knee = [*np.frombuffer(tag, ">i4", count, 12) / 65536, 1, 0, 0, 0][
        :5
    ]
    return np.where(codes >= knee, (gain * codes + offset) ** power, slope * codes)


def tag_places(icc: bytes) -> dict[bytes, slice] | None:
    """Where each tag's data lies, by its name; None unless it is a profile with a whole index."""
    count = int.from_bytes(icc[128:132])
    if icc[36:40] != b"acsp" or count > _MOST_TAGS or len(icc) < 132 + 12 * count:
        return None
    index = struct.iter_unpack(">4sII", icc[132 : 132 + 12 * count])
    return {name: slice(start, start + size) for name, start, size in index}


def matrix_tags(icc: bytes) -> dict[bytes, bytes] | None:
    """The colour tags of an RGB display profile, or None unless it is curves and a matrix."""
    if icc[12:24] != _RGB_DISPLAY or (places := tag_places(icc)) is None:
        return None
    if any(name[:3] in (b"A2B", b"D2B") for name in places):
        return None
    return {name: icc[place] for name, place in places.items() if name in _OF_MATRIX}


def through_matrix(icc: bytes, colors: U8Array) -> F64Array | None:
    """N x 3 RGB `colors` under a profile as unrounded sRGB; None unless it is curves and a matrix.

    Nearly every profile in a screenshot is, and this is much cheaper than importing Little CMS.
    """
    if (tags := matrix_tags(icc)) is None:
        return None
    try:
        xyz = np.zeros(colors.shape)
        with np.errstate(all="ignore"):
            for letter, codes in zip((b"r", b"g", b"b"), colors.T / 255, strict=True):
                colorant = np.frombuffer(tags[letter + b"XYZ"], ">i4", 3, 8) / 65536
                xyz += curve_of(tags[letter + b"TRC"], codes)[:, None] * colorant
            light = np.linalg.solve(_colorants(SRGB_PRIMARIES).T, xyz.T).T.clip(0, 1)
    except (KeyError, ValueError, struct.error):
        return None
    srgb = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return 255 * srgb if np.isfinite(srgb).all() else None
