"""PNG and APNG."""

SIGNATURES = {"PNG": rb"\x89PNG\r\n\x1a\n"}
