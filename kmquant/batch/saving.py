"""The one saving of a run, which its summary and its review both give."""

from collections.abc import Iterable
from typing import NamedTuple

from kmquant.batch.records import Delivered


class Saving(NamedTuple):
    """The bytes of some files before a run, and after it."""

    files: int = 0
    before: int = 0
    after: int = 0

    @classmethod
    def of(cls, result: Delivered) -> "Saving":
        """In place, a file that is left alone counts too. A video's size would say nothing."""
        record = result.record
        if result.remainder:
            after = result.remainder.size
            return cls(1, record["input_bytes"] if result.changed else after, after)
        if record["output_bytes"] is None or result.is_from_video:
            return cls()
        return cls(1, record["input_bytes"], record["output_bytes"])

    @classmethod
    def total(cls, parts: Iterable["Saving"]) -> "Saving":
        return cls(*map(sum, zip(*parts, strict=True)))

    def whole(self, files: int) -> str:
        """What it is a share of, in a run over so many files."""
        if self.files < files:
            return f"{self.files:,} of the {files:,} files"
        return "the one file" if files == 1 else f"all {files:,} files"
