"""Hot loops in C: `library` loads them, and `binding` gives each a typed Python function."""
