"""What is measured of a picture before any colour is chosen."""
