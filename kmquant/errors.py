"""Failures that a user can act on."""

#: In the note of a file that keeps its samples for this reason. The summary counts them by it.
MAY_BE_DATA = "may be data"


class KmquantError(Exception):
    """Something is wrong with an input, an output or the surroundings. The message says what."""


class UsageError(KmquantError, ValueError):
    """An argument or option is wrong, whatever the input."""


class TargetError(KmquantError):
    """No result reaches the quality, or fits the size, that was asked for."""


class Unsupported(KmquantError):
    """A file may well be valid, but uses a part of its format that is not read."""


class Skipped(KmquantError):
    """A file is best left as it is. This is no failure, and the message gives the reason."""


def cause(error: BaseException) -> str:
    """One line for a user, without the file name that the caller adds."""
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror[0].lower() + error.strerror[1:]
    text = " ".join(str(error).split())
    return text if isinstance(error, KmquantError) else f"{type(error).__name__}: {text}"
