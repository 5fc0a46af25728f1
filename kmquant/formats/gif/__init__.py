"""GIF."""

SIGNATURES = {"GIF": rb"GIF8[79]a"}
