"""What the pipeline can do with a JPEG."""

from kmquant.formats.jpeg import read, strip
from kmquant.formats.reader import Reader

READER = Reader(read.probe, read.decode, strip.strip, obstacle=strip.obstacle)
