"""WebP."""

SIGNATURES = {"WebP": rb"RIFF....WEBP"}
