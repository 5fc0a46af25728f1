"""Thin uses of the pipeline that show a picture's colours instead of compressing it."""
