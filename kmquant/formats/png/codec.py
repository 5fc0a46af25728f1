"""What the pipeline can do with a PNG."""

from kmquant.formats.png import animated, hidden, lossless, read, strip, write
from kmquant.formats.reader import Reader, Rewriter
from kmquant.formats.writing import TruecolorWriter, Writer

READER = Reader(
    read.probe,
    read.decode,
    strip.strip,
    rewriter=Rewriter(
        lossless.of_file,
        lossless.readable_form,
        lossless.has_extras,
        hidden.in_stored_frames,
        lossless.turn_left,
    ),
)
WRITER = Writer(
    write.write,
    animate=animated.animate,
    truecolor=TruecolorWriter(write.write_truecolor, lossless.of_picture),
)
