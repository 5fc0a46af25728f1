"""TGA. It has no true signature, only a plausible palette flag, image type and pixel depth."""

SIGNATURES = {
    "TGA": rb".(\0[\x02\x03\x0a\x0b]|\x01[\x01\x02\x09\x0a]).{13}[\x01\x08\x0f\x10\x18\x20]"
}
