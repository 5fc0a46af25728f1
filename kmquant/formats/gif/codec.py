"""What the pipeline can do with a GIF."""

from kmquant.formats.gif import lossless, read, strip, write
from kmquant.formats.reader import Reader, Rewriter
from kmquant.formats.writing import Writer

READER = Reader(
    read.probe,
    read.decode,
    strip.strip,
    rewriter=Rewriter(lossless.of_file, lossless.readable_form, lossless.has_extras),
)
WRITER = Writer(write.write, animate=write.animate)
