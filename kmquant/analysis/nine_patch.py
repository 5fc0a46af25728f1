"""Android's nine-patch pictures, whose one-pixel frame is data."""

from kmquant.model import ColorKeys, U8Array, distinct, pack

_CLEAR = 0
_BLACK = 0xFF000000
_RED = 0xFF0000FF
_WHITE = 0xFFFFFFFF


def nine_patch_colors(frame: U8Array) -> ColorKeys | None:
    """The colours of the one-pixel frame, if an H x W x C picture is an Android nine-patch.

    Its frame is transparent or white, with black marks along the top and the left, and perhaps
    more marks, black or red, along the other sides.
    """
    if min(frame.shape[:2]) < 3 or (ground := int(pack(frame[0, :1])[0])) not in (_CLEAR, _WHITE):
        return None
    top = pack(frame[0])
    left = pack(frame[:, 0])
    if _BLACK not in top or _BLACK not in left:
        return None
    colors = distinct(top, left, pack(frame[-1]), pack(frame[:, -1]))
    return colors if set(colors.tolist()) <= {ground, _BLACK, _RED} else None
