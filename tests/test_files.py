"""Safe writes."""

from pathlib import Path

import pytest
from helpers import put

from kmquant import files
from kmquant.errors import KmquantError


def test_a_file_that_appears_during_a_write_is_not_replaced():
    with pytest.raises(KmquantError, match="already exists"):
        files.write_new("a.png", b"ours", force=False, guard=lambda: put("a.png", b"theirs"))
    assert Path("a.png").read_bytes() == b"theirs"
