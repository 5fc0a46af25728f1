"""The tables of kinds and formats say what their readers and writers have."""

import pytest

from kmquant.formats.kinds import KINDS
from kmquant.formats.reading import reader_of
from kmquant.formats.registry import FORMATS
from kmquant.formats.writing import writer_of


@pytest.mark.parametrize(
    "kind", [kind for kind in KINDS.values() if not kind.is_video], ids=lambda kind: kind.name
)
def test_each_kind_has_a_reader_that_matches_its_row(kind):
    assert kind.rewritten == bool(reader_of(kind.name).rewriter)
    assert not kind.rewritten or kind.name.lower() in FORMATS


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_has_a_writer_that_matches_its_row(name):
    format = FORMATS[name]
    writer = writer_of(format)
    assert bool(format.animation) == bool(writer.animate)
    assert format.truecolor == bool(writer.truecolor)
