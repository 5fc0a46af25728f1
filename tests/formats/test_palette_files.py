"""Palettes as people save and type them."""

import numpy as np
import pytest
from helpers import encoded, photo, put
from inputs import COLORS
from PIL import Image

from kmquant import UsageError
from kmquant.formats.palette_files.read import read_palette


def indexed(format):
    image = Image.new("P", (4, 4), 2)
    image.putpalette([value for color in COLORS for value in color[:3]])
    return encoded(image, format, optimize=False)


@pytest.mark.parametrize(
    "content",
    [
        "#ff0000\n#000000\n#0057b8\n",
        "\ufeffFF0000\r\n\r\n  000000 \r\n0057B8",
        "# Brand\n#brand colours\n; old\n// new\n#F00 red\n#000 ; ink\n0x0057b8  # flag blue\n",
        '"#ff0000",\n"#000000",\n"#0057b8"\n,,\n',
        "#f00, #000, #0057b8",
        "255 0 0\n0,0,0\n000\t087\t184 blue\n",
        ";paint.net Palette File\nFFFF0000\nFF000000\nFF0057B8\n",
        "\ufeffGIMP Palette\r\nName: x\r\nColumns: 3\r\n"
        "#\r\n255 0 0\tRed\r\n  0   0   0\r\n\r\n0 87 184 #1\r\n",
        b"GIMP Palette\nName: caf\xe9\n255 0 0\n0 0 0\n0 87 184\n",
        '\ufeff["#f00", [0, 0, 0], {"hex": "0057B8"}]',
        '{"name": "x", "colors": {"a": "red", "b": "black", "c": "rgb(0, 87, 184)"}}',
        encoded(np.uint8([COLORS, COLORS[::-1]])),
        indexed("PNG"),
        indexed("GIF"),
        indexed("BMP"),
        "JASC-PAL\r\n0100\r\n3\r\n255 0 0\r\n0 0 0\r\n0 87 184\r\n\x1a",
        "\ufeffJASC-PAL\n0100\n3\n255 0 0 255\n\n0  0  0 255\n0 87 184 255",
        "rgb(255 0 0), hsl(0 0% 0%)\nrgb(0 87 184 / 100%) flag blue\n",
    ],
    ids=range(18),
)
def test_palette_files_as_people_save_them(content):
    assert read_palette(str(put("colours", content))) == COLORS


def test_a_list():
    assert read_palette("RED, #000,rgb(0, 87, 184)") == COLORS


@pytest.mark.parametrize(
    ("text", "color"),
    [
        ("rgb(255 0 0)", (255, 0, 0, 255)),
        ("rgb(0 0 0 / 50%)", (0, 0, 0, 128)),
        ("RGBA(100%, 50%, 0%, .2)", (255, 128, 0, 51)),
        ("rgb(1.4 none 2e2/0.5)", (1, 0, 200, 128)),
        ("hsl(-240deg 100% 25%)", (0, 128, 0, 255)),
        ("hsla(0.5turn, 100%, 50%, 0)", (0, 255, 255, 0)),
        ("#1238", (17, 34, 51, 136)),
        ("transparent", (0, 0, 0, 0)),
    ],
)
def test_css_colours_in_a_list(text, color):
    assert read_palette(f"{text},red {text}") == (color, COLORS[0], color)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("#ff0000\n\n#00ff0g\n", "line 3"),
        ("#ff0000\n#12345\n", "line 2"),
        ("#ff0000\n#zzzzzz\n", "line 2"),
        ("#ff0000, #00ff0\n", "line 1"),
        ("#bad ones follow\n#ff0000", "colour or a comment"),
        ("ffff0000", "ARGB"),
        ("GIMP Palette\n1 2 300\n", "line 2"),
        ('["#fff",\n', "JSON"),
        ("[[0.5, 0.5, 0.5]]", "entry 1"),
        ("# nothing\n", "has 0"),
        ("#123456\n" * 257, "has 257"),
        ("#ff0000".encode("utf-16"), "UTF-8"),
        (encoded(photo()), "over 256"),
        ("JASC-PAL\n0100\n3\n1 2 3\n", "says 3 colours"),
        ("JASC-PAL\n0100\n1\n1 2\n", "line 4"),
        (b"RIFF\0\0\0\0PAL data", "binary palettes"),
        ("oklch(70% 0.1 200)", "not supported"),
        ("rgba(0, 0, 0, 128)", "not a colour"),
    ],
    ids=range(18),
)
def test_bad_palettes_name_the_cause(content, message):
    with pytest.raises(UsageError, match=message):
        read_palette(str(put("colours", content)))
