"""PBM, PGM and PPM."""

SIGNATURES = {"PNM": rb"P[1-6][\s#]"}
