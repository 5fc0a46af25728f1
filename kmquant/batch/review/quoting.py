"""A file's name as a glob, as a TOML string and as a word of a command. In each it stays text."""

import os
import re
import shlex
from collections.abc import Iterable

from kmquant.batch.links import names_from


def _in_utf8(name: str) -> str:
    """The name as its bytes read in UTF-8, which the page is in, whatever the locale."""
    return os.fsencode(name).decode("utf-8", "surrogateescape")


def glob_for(path: str, folder: str) -> str:
    """The glob by which a settings file in `folder` matches the file at `path`."""
    name = names_from(folder, path)[0]
    glob = re.sub(r"[*?[]", r"[\g<0>]", _in_utf8(name).replace(os.sep, "/"))
    glob = re.sub("[\ud800-\udfff]", "?", glob)  # TOML cannot hold a byte that is not UTF-8
    return glob if "/" in glob else f"./{glob}"  # without a slash, it would match at any depth


def toml_string(text: str) -> str:
    plain = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(c if c.isprintable() else f"\\U{ord(c):08X}" for c in plain) + '"'


def _posix_word(word: str) -> str:
    if _in_utf8(word).isprintable():
        return shlex.quote(_in_utf8(word))
    # What cannot be seen would not survive copying, so it is spelt out.
    plain = {*range(ord(" "), ord("~") + 1)} - {*b"\\'!"}
    return "$'" + "".join(chr(b) if b in plain else f"\\{b:03o}" for b in os.fsencode(word)) + "'"


def _powershell_word(word: str) -> str:
    if re.fullmatch(r"--?[a-z-]+|[\w./\\][\w./\\:-]*", word):
        return word
    # PowerShell takes curly quotes for straight ones.
    text = re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word)
    return "'" + text.encode(errors="replace").decode() + "'"


def command_line(words: Iterable[str]) -> str:
    """For bash or zsh, or on Windows for PowerShell."""
    return " ".join(map(_powershell_word if os.name == "nt" else _posix_word, words))
