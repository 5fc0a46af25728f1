"""An option that had no effect gets a note."""

import pytest
from helpers import (
    encoded,
    photo,
    put,
    records,
)
from PIL import Image

from tools import pictures


@pytest.mark.parametrize(
    ("options", "note"),
    [
        ("--in-place --quality 50", "--quality had no effect, as it has been reduced"),
        ("-k 200", "-k had no effect"),
        ("-k 4 --seed 3", "--seed had no effect"),
        ("-k 4 --fps 5", "--fps had no effect, as it is a still"),
    ],
)
def test_an_option_that_has_no_effect_is_noted(options, note):
    put("a.png", encoded(Image.fromarray(photo()).quantize(99), compress_level=0))
    assert note in records("compress", "a.png", *options.split())[0]["note"]


def test_a_quality_that_only_the_lossless_file_reaches_is_noted():
    put("a.png", pictures.text(), compress_level=0)
    (record,) = records("compress", "a.png", "--in-place", "--quality", 100)
    assert record["lossless"] and "--quality had no effect, as no lossy" in record["note"]


def test_a_result_that_is_refused_did_not_keep_every_sample():
    put("a.png", photo(), optimize=True)
    (record,) = records("compress", "a.png", "--in-place", "-k", 4, "--min-quality", 90)
    assert "every sample" not in f"{record['reason']} {record['note']}"
