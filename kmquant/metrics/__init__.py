"""How close a result is to its source."""
