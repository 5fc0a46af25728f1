"""Indexed BMP, for panels and pixel art. `formats.readers.bmp` reads it."""
