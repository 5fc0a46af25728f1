"""A result is called lossless only if no sample has changed."""

from unittest.mock import Mock

import numpy as np
import pytest
from helpers import (
    encoded,
    photo,
    put,
    records,
)
from inputs import padded_sprite
from PIL import Image

from kmquant import quantize
from kmquant.formats.header import Header
from kmquant.formats.registry import FORMATS
from kmquant.model import Picture
from kmquant.pipeline.candidates import Candidate
from kmquant.pipeline.lossless import is_lossless
from kmquant.pipeline.plan import make_plan
from kmquant.settings import Settings


def test_lossless_is_only_said_if_no_sample_changed():
    (kept,) = records("compress", put("a.png", padded_sprite(1)))
    (merged,) = records("compress", put("b.png", padded_sprite(99)))
    assert (kept["lossless"], merged["lossless"], merged["wcss"]) == (True, False, 0)


@pytest.mark.parametrize(
    ("options", "lossless"),
    [({}, True), ({"crop": "96x64+0+0"}, True), ({"crop": "90x64+0+0"}, False), ({"k": 4}, False)],
)
def test_it_is_worked_out_from_the_result(options, lossless):
    assert quantize(photo() & 0xC0, **options).report["lossless"] is lossless


def test_a_new_kind_of_candidate_does_not_claim_it():
    class Inverted(Candidate):
        figures = None
        shown_frames = (Picture(~photo()[None]),)

        def encode(self):
            return b""

    plan = make_plan(Settings(), Header("PNG", 96, 64), FORMATS["png"])
    assert not is_lossless(Inverted(), [Picture(photo()[None])], plan)


def test_an_animation_that_loses_a_frame_is_not_lossless():
    frames = [Image.fromarray(np.roll(photo() & 0xC0, shift, 1)) for shift in range(4)]
    data = encoded(frames[0], save_all=True, append_images=frames[1:], duration=100)
    assert quantize(data).report["lossless"]
    assert not quantize(data, fps=5).report["lossless"]


def test_a_16_bit_source_is_not_held_by_a_palette():
    assert not quantize(encoded(np.full((8, 8), 0x1234, np.uint16))).report["lossless"]


def test_nor_is_one_that_lacks_only_the_last():
    frame = Picture(photo()[None])
    result = Mock(is_changed=False, shown_frames=[frame])
    plan = make_plan(Settings(), Header("PNG", 96, 64, frames=2), FORMATS["png"])
    assert is_lossless(result, [frame], plan) and not is_lossless(result, [frame, frame], plan)
