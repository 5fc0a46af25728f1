"""`--scan`: from a photo of a page to clean pens on white paper. Start at `page.py`."""
