"""JPEG."""

SIGNATURES = {"JPEG": rb"\xff\xd8\xff"}
