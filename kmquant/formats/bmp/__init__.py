"""BMP."""

SIGNATURES = {"BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0"}
