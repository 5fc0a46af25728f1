"""The little of XMP that outlives stripping."""

import re

from kmquant.formats.orientation import states_orientation

_TURNED = re.compile(rb"tiff:Orientation(?:=[\"']|>)([2-8])")
_BARE = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description rdf:about="" xmlns:tiff="http://ns.adobe.com/tiff/1.0/"'
    b' tiff:Orientation="%s"/></rdf:RDF></x:xmpmeta>'
)


def needed_xmp(xmp: bytes, exif: bytes) -> bytes:
    """New XMP that holds the orientation alone; empty if that turns nothing.

    Browsers ignore it. Pillow obeys it, unless the file's `exif` states an orientation too.
    """
    found = _TURNED.search(xmp)
    return _BARE % found[1] if found and not states_orientation(exif) else b""
