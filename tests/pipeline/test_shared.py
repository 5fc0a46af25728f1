"""One palette for several pictures."""

import pytest
from helpers import (
    chunks_of,
    noise,
    photo,
    put,
    run,
    shown,
    soft_disc,
    tree,
)


def test_a_shared_palette_lays_bitmaps_on_white():
    put("in/a.png", soft_disc()), put("in/b.png", soft_disc(48))
    run("compress", "in", "-o", "out", "--shared-palette", "-k", 16, "--format", "bmp")
    assert shown("out/a.bmp")[0, 0].tolist() == [255, 255, 255]


@pytest.mark.parametrize("k", [6, 64])
def test_shared_palette_is_identical(k):
    (
        put("in/a.png", photo()),
        put("in/b.png", soft_disc()[..., [2, 1, 0, 3]]),
        put("in/c.png", noise(9, 9, 3)),
    )
    run("compress", "in", "-o", "out", "-k", k, "--shared-palette")
    assert (
        len({(chunks_of(data)["PLTE"], chunks_of(data)["tRNS"]) for data in tree("out").values()})
        == 1
    )
    assert abs(shown("out/a.png", "RGBA")[..., :3].astype(int) - photo()).mean() < 25
