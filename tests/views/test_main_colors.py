"""The `palette` command."""

import numpy as np
import pytest
from helpers import photo, put, records, run
from inputs import COLORS


@pytest.fixture
def flags():
    first, second = np.zeros((10, 10, 4), np.uint8), np.full((5, 5, 4), COLORS[0], np.uint8)
    first[:5], first[5, :5] = COLORS[0], COLORS[2]
    first[6:8] = COLORS[1]
    put("in/a.png", first), put("in/b.png", second)


def test_colours_of_many_images_come_most_used_first_without_transparency(flags):
    assert (
        run("palette", "in").stdout.split() == b"#ff0000 75.0% #000000 20.0% #0057b8 5.0%".split()
    )
    assert run("palette", "in", "--format", "hex").stdout == b"#ff0000\n#000000\n#0057b8\n"
    assert b"--color-3: #0057b8;" in run("palette", "in", "--format", "css").stdout


@pytest.mark.parametrize("format", ["hex", "gpl", "pal", "json", "png"])
def test_what_palette_writes_compress_reads(flags, format):
    run("palette", "in", "-o", f"p.{format}")
    (record,) = records("compress", put("a.jpg", photo()), "--palette", f"p.{format}")
    assert (record["palette"], record["output"]) == (["#ff0000", "#000000", "#0057b8"], "a-k3.png")
