"""TIFF."""

SIGNATURES = {"TIFF": rb"II[*+]\0|MM\0[*+]"}
