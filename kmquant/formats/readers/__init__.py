"""Readers of the formats that are neither PNG nor GIF.

They change nothing that belongs to the whole process, such as its standard error, its warning
filters or Pillow's limits, and they hold no lock.
"""

#: The module in this package that reads each kind of file.
MODULES = {
    "JPEG": "jpeg",
    "WebP": "webp",
    "AVIF": "heif",
    "HEIC": "heif",
    "TIFF": "tiff",
    "BMP": "bmp",
    "ICO": "ico",
    "PNM": "plain",
    "TGA": "plain",
}
