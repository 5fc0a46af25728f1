"""The little of EXIF that outlives stripping."""

import struct
import warnings
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import IFDRational

from kmquant.formats.orientation import EXIF_PREFIX, orientation

_RESOLUTIONS = Base.XResolution, Base.YResolution
_SIDES = Base.ExifImageWidth, Base.ExifImageHeight
_CSS_DPI = 72  # which is also what EXIF takes when none is stated
Tags = dict[int, Any]
_ADOBE_RGB: Tags = {Base.ColorSpace: 0xFFFF, IFD.Interop: {Base.InteropIndex: "R03"}}


def _read(exif: bytes) -> tuple[Tags, Tags, bool]:
    """The main tags and the camera's, as far as they are sound, and whether they say Adobe RGB."""
    whole = Image.Exif()
    main: Tags = {}
    camera: Tags = {}
    try:
        with warnings.catch_warnings(action="ignore"):
            whole.load(exif)
            main = {tag: whole.get(tag) for tag in (*_RESOLUTIONS, Base.ResolutionUnit)}
            camera = whole.get_ifd(IFD.Exif)
            return main, camera, whole.get_ifd(IFD.Interop).get(Base.InteropIndex) == "R03"
    except (KeyError, OSError, SyntaxError, TypeError, ValueError, struct.error):
        return main, camera, False


def _sets_layout(resolutions: list[IFDRational], sides: list[Any], size: tuple[int, int]) -> bool:
    """Whether browsers may show the picture at these sides, as its resolution bears them out."""
    if not all(isinstance(side, int) and side > 0 for side in sides):
        return False
    return all(
        abs(pixels * _CSS_DPI / float(resolution) - side) < 1
        for pixels, resolution, side in zip(size, resolutions, sides, strict=True)
    )


def needed_exif(
    exif: bytes, size: tuple[int, int], *, has_own_resolution: bool = False, upright: bool = False
) -> bytes:
    """New EXIF data that says only what a viewer needs; empty if that is nothing.

    `size` is the picture's width and height as they are stored. A format that `has_own_resolution`
    needs EXIF's only for layout. With `upright`, the data is for the pixels once they are turned.
    """
    needed = Image.Exif()
    turn = orientation(exif)
    main, camera, is_adobe_rgb = _read(exif)
    if turn > 1 and not upright:
        needed[Base.Orientation] = turn
    kept: Tags = dict(_ADOBE_RGB) if is_adobe_rgb else {}  # cameras say so, and embed no profile
    resolutions: list[Any] = [main.get(tag) for tag in _RESOLUTIONS]
    sides = [camera.get(tag) for tag in _SIDES]
    is_stated = all(isinstance(one, IFDRational) and float(one) > 0 for one in resolutions)
    if is_stated and resolutions != [_CSS_DPI, _CSS_DPI]:
        sets_layout = _sets_layout(resolutions, sides, size)
        if upright and turn >= 5:
            resolutions = resolutions[::-1]
            sides = sides[::-1]
        if sets_layout:
            kept.update(zip(_SIDES, sides, strict=True))
        if sets_layout or not has_own_resolution:
            needed.update(zip(_RESOLUTIONS, resolutions, strict=True))
            if main[Base.ResolutionUnit] in (1, 2, 3):
                needed[Base.ResolutionUnit] = main[Base.ResolutionUnit]
    if kept:
        needed[IFD.Exif] = kept
    return needed.tobytes().removeprefix(EXIF_PREFIX) if needed else b""
