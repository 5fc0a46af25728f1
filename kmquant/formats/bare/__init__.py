"""Indices with no container, for firmware and games: as a file of bytes, or as C source."""
