"""Lossless WebP."""
