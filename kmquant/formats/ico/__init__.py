"""Windows icons."""

SIGNATURES = {"ICO": rb"\0\0\x01\0[^\0]\0"}
