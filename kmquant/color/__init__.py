"""From pixels to a palette, and from both to indices."""
