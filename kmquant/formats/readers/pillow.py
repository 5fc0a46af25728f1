"""Hands a file that is not PNG, GIF or TIFF to the reader of its kind."""

from importlib import import_module
from typing import BinaryIO

from kmquant.formats.decoded import Decoded
from kmquant.formats.header import Header
from kmquant.formats.readers import MODULES
from kmquant.settings import Settings


def probe(stream: BinaryIO, kind: str, settings: Settings) -> Header:
    """The header of the file in `stream`."""
    header: Header = import_module(f".{MODULES[kind]}", __package__).probe(stream, kind, settings)
    return header


def decode(data: bytes, header: Header) -> Decoded:
    """The frames of the file `data`."""
    decoded: Decoded = import_module(f".{MODULES[header.kind]}", __package__).decode(data, header)
    return decoded
