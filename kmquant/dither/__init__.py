"""From pixels and a palette to indices."""
