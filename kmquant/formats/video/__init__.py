"""Video. MOV counts as MP4, and WebM as Matroska. Canon's camera raw is MP4 in form alone."""

SIGNATURES = {
    "MP4": rb"....(ftyp(?!crx )|moov|mdat|wide|free)",
    "Matroska": rb"\x1a\x45\xdf\xa3",
    "AVI": rb"RIFF....AVI ",
}
