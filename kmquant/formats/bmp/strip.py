"""A BMP without whatever follows its stated end."""


def strip(data: bytes) -> bytes | None:
    if data[14] == 124 and data[70:74] == b"KNIL":  # it names a profile by its path
        return None
    return data[: int.from_bytes(data[2:6], "little") or None]
