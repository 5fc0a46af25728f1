"""Palettes as files."""
