"""Bytes to pictures, and indexed images to bytes."""
