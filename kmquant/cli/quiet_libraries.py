"""Keeps other libraries' complaints off the terminal, where each error is one line of ours.

libtiff prints about a damaged file, and Pillow warns of flawed TIFF and AVIF metadata. Only a
process-wide setting stops either, so only the command, which owns its process, may make it.
"""

import os
import sys
import warnings


def quiet_libraries() -> None:
    """Move `sys.stderr` to a new descriptor, and discard what C code writes to the old one.

    Call this once, before any thread or worker starts.
    """
    warnings.filterwarnings("ignore", module=r"PIL\.")
    if sys.stderr is None:
        return
    sys.stderr.flush()
    encoding = sys.stderr.encoding
    errors = sys.stderr.errors
    sys.stderr = os.fdopen(os.dup(2), "w", buffering=1, encoding=encoding, errors=errors)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
