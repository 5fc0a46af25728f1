"""What the pipeline can do with an AVIF or a HEIC."""

from kmquant.formats.heif import read, strip
from kmquant.formats.reader import Reader

READER = Reader(read.probe, read.decode, strip.strip)
