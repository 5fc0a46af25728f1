"""Programs for working on kmquant. None is installed with it."""
