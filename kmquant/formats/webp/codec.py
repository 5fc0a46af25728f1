"""What the pipeline can do with a WebP."""

from kmquant.formats.reader import Reader, Rewriter
from kmquant.formats.webp import lossless, read, strip, write
from kmquant.formats.writing import TruecolorWriter, Writer

READER = Reader(
    read.probe,
    read.decode,
    strip.strip,
    obstacle=strip.obstacle,
    rewriter=Rewriter(lossless.of_file, lossless.readable_form, lossless.has_extras),
)
WRITER = Writer(
    write.write,
    animate=write.animate,
    truecolor=TruecolorWriter(write.write_truecolor, lossless.of_picture),
)
