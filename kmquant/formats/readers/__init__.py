"""The formats that OpenCV and Pillow decode."""
