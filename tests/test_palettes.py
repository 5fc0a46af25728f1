"""Palette files, and the `palette`, `segment` and `sweep` commands."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, encoded, noise, photo, put, records, refusal, run, shown, soft_disc, tree
from PIL import Image

from kmquant import UsageError
from kmquant.formats.palette_files.read import read_palette

COLORS = ((255, 0, 0, 255), (0, 0, 0, 255), (0, 87, 184, 255))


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


@pytest.fixture
def flags():
    first, second = np.zeros((10, 10, 4), np.uint8), np.full((5, 5, 4), COLORS[0], np.uint8)
    first[:5], first[5, :5] = COLORS[0], COLORS[2]
    first[6:8] = COLORS[1]
    put("in/a.png", first), put("in/b.png", second)


def test_colours_of_many_images_come_most_used_first_without_transparency(flags):
    assert (
        run("palette", "in").stdout.split() == b"#ff0000 75.0% #000000 20.0% #0057b8 5.0%".split()
    )
    assert run("palette", "in", "--format", "hex").stdout == b"#ff0000\n#000000\n#0057b8\n"
    assert b"--color-3: #0057b8;" in run("palette", "in", "--format", "css").stdout


@pytest.mark.parametrize("format", ["hex", "gpl", "pal", "json", "png"])
def test_what_palette_writes_compress_reads(flags, format):
    run("palette", "in", "-o", f"p.{format}")
    (record,) = records("compress", put("a.jpg", photo()), "--palette", f"p.{format}")
    assert (record["palette"], record["output"]) == (["#ff0000", "#000000", "#0057b8"], "a-k3.png")


@pytest.mark.parametrize("spatial", [0, 1])
def test_masks_partition_the_visible_pixels(spatial):
    disc = soft_disc()
    run("segment", put("a.png", disc), "-k", 5, "-o", "parts", "--spatial", spatial)
    clusters = json.loads(Path("parts/segments.json").read_text())["clusters"]
    masks = np.array([shown(f"parts/mask-{number}.png", "L") == 255 for number in range(5)])
    assert np.array_equal(masks.sum(axis=0), disc[..., 3] > 0)
    for cluster, mask in zip(clusters, masks, strict=True):
        left, top, right, bottom = Image.fromarray(mask).getbbox()
        assert (cluster["area"], cluster["bbox"]) == (
            mask.sum(),
            [left, top, right - left, bottom - top],
        )
        assert np.array_equal(np.array(Image.open("parts/labels.png")) == cluster["label"], mask)
        assert (
            abs(disc[mask][:, :3].mean(axis=0) - list(bytes.fromhex(cluster["color"][1:]))).max()
            < 5
        )


def test_position_makes_regions_compact_and_old_masks_do_not_linger():
    source = put("a.png", noise(64, 64, 3, top=20))
    run("segment", source, "-k", 6, "-o", "parts")
    before = tree("parts")
    assert "--force" in refusal("segment", source, "-k", 4, "-o", "parts")
    assert tree("parts") == before
    run("segment", source, "-k", 4, "-o", "parts", "--spatial", 5, "--force")
    assert len(tree("parts")) == 6
    assert all(
        max(c["bbox"][2:]) < 44 for c in json.loads(tree("parts")["segments.json"])["clusters"]
    )


def test_sweep_draws_a_sheet():
    assert b"elbow" in run("sweep", put("a.png", soft_disc()), "-k", "2,4,8").stdout
    assert shown("a-sweep.png").shape[1] == 1400


def test_the_elbow_does_not_depend_on_the_list():
    source = put("a.png", photo())
    lists = ("2,3,4", "2-8", "4,8,16,64", "5")
    found = [json.loads(run("sweep", source, "-k", ks, "--json").stdout) for ks in lists]
    assert len({one["elbow"] for one in found}) == 1
    assert [result["k"] for result in found[1]["results"]] == [2, 3, 4, 5, 6, 7, 8]
    assert os.listdir() == ["a.png"]


@pytest.mark.parametrize("inks", [1, 2, 5])
def test_the_elbow_of_some_inks_is_their_number(inks):
    colors = np.array([(0, 0, 0), (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)], np.uint8)
    put("a.png", colors[None, :inks].repeat(9, 0).repeat(9, 1))
    assert json.loads(run("sweep", "a.png", "--json").stdout)["elbow"] == inks


def test_the_figures_need_no_matplotlib():
    put("a.png", photo()), put("matplotlib.py", "raise ImportError")
    hidden = {"PYTHONPATH": os.pathsep.join([".", str(ROOT)])}
    assert (
        len(json.loads(run("sweep", "a.png", "-k", "1-30", "--json", env=hidden).stdout)["results"])
        == 30
    )
    assert b"kmquant[plot]" in run("sweep", "a.png", env=hidden, code=1).stderr


@pytest.mark.parametrize("wrong", ["8-2", "0-4", "2-", "2-257", "", "1-25"])
def test_a_wrong_range_is_refused(wrong):
    assert run("sweep", put("a.png", photo()), "-k", wrong, code=2).stderr.count(b"\n") == 1
