"""What the pipeline can do with a TIFF."""

from kmquant.formats.reader import Reader
from kmquant.formats.tiff import read, strip

READER = Reader(read.probe, read.decode, strip.strip)
