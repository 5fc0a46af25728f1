"""Working spaces, colour profiles and colour names."""
