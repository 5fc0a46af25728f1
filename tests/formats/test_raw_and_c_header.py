""".raw and .h, read back bit by bit and by a C compiler."""

import os
import shutil
import subprocess

import numpy as np
import pytest
from helpers import photo, put, records, run, soft_disc

from kmquant import quantize
from kmquant.formats.c_header import identifier

needs_compiler = pytest.mark.skipif(
    not shutil.which("cc") or "KMQUANT_EMULATED" in os.environ, reason="needs a C compiler"
)
PRINTER = """
#include <limits.h>
#include <stdio.h>
#include "HEADER"
#include "HEADER"
int main(void) {
    printf("%d %d %d\\n", NAME_width, NAME_height, (int)sizeof NAME_palette[0]);
    for (int y = 0; y < NAME_height; y++)
        for (int x = 0; x < NAME_width; x++) {
            int bit = x * NAME_bits_per_pixel;
            int byte = NAME_indices[y * NAME_bytes_per_row + bit / 8];
            int index = (byte << bit % 8 & 255) >> (8 - NAME_bits_per_pixel);
            long color = index < NAME_colors ? (long)NAME_palette[index] : -2;
#ifdef NAME_transparent
            if (index == NAME_transparent) color = -1;
#endif
            printf("%ld ", color);
        }
    return 0;
}
"""


def compiled(header, name):
    """The size of an entry, and each pixel's colour, as a C program finds them."""
    shutil.copy(header, "copy.inc")
    put("main.c", PRINTER.replace("HEADER", "copy.inc").replace("NAME", name))
    strict = "-std=c2x", "-Wall", "-Wextra", "-pedantic", "-Werror"
    subprocess.run(["cc", *strict, "main.c", "-o", "main"], check=True)
    width, height, size, *colors = map(int, subprocess.check_output("./main").split())
    return size, np.reshape(colors, (height, width))


@pytest.mark.parametrize(("k", "depth"), [(1, 1), (2, 1), (3, 2), (5, 4), (16, 4), (17, 8)])
def test_raw_indices_are_packed_from_the_top_bit_in_padded_rows(k, depth):
    (report,) = records("compress", put("a.png", photo(13, 7)), "-k", k, "-o", "a.raw")
    rows = np.fromfile("a.raw", np.uint8).reshape(7, -(-13 * depth // 8))
    bits = np.unpackbits(rows, axis=1)
    indices = bits[:, : 13 * depth].reshape(7, 13, depth) @ (1 << np.arange(depth)[::-1])
    palette = np.array([list(bytes.fromhex(color[1:])) for color in report["palette"]])
    assert np.array_equal(palette[indices], quantize("a.png", k).to_array())
    assert not bits[:, 13 * depth :].any()


@needs_compiler
@pytest.mark.parametrize(("bits", "size"), [(None, 4), ("565", 2), ("332", 1), ("666", 4)])
def test_a_header_has_the_pixels_in_the_depths_asked_for(bits, size):
    source = put("a.png", soft_disc(21))
    run("compress", source, "-k", "7", "-o", "disc.h", *(["--bits", bits] if bits else []))
    pixels = quantize(source, 7, bits=bits, format="h").to_array().astype(int)
    red, green, blue = map(int, bits or "888")
    r, g, b = (pixels[..., n] >> 8 - depth for n, depth in enumerate((red, green, blue)))
    expected = np.where(pixels[..., 3], r << green + blue | g << blue | b, -1)
    found = compiled("disc.h", "disc")
    assert found[0] == size and np.array_equal(found[1], expected)


@needs_compiler
@pytest.mark.skipif(os.name == "nt", reason="Windows refuses such names")
@pytest.mark.parametrize(
    "stem",
    ["int", "INT", "8-bit logo", "a.b", "猫", "__x", "-", "*\\", "x\n#error {name}", "stdint"],
)
def test_a_header_compiles_under_any_file_name(stem):
    image = quantize(photo(5, 3), 4)
    image.save(f"./{stem}.h")
    expected = image.to_array().astype(int) @ [1 << 16, 1 << 8, 1]
    assert np.array_equal(compiled(f"./{stem}.h", identifier(stem))[1], expected)


def test_equal_files_get_headers_with_their_own_names():
    for stem in ("猫", "犬"):
        put(f"in/{stem}.png", photo(5, 3))
    run("compress", "in", "-o", "out", "--format", "h")
    for stem, name in (("猫", "u732b"), ("犬", "u72ac")):
        with open(f"out/{stem}.h", encoding="ascii") as header:
            assert f"#define {name}_width 5" in header.read()


@needs_compiler
def test_every_transparent_pixel_takes_the_entry_that_the_header_names():
    image = quantize(soft_disc(21), 64)
    image.save("a.h")
    assert np.array_equal(compiled("a.h", "a")[1] == -1, image.to_array()[..., 3] < 128)


def test_the_summary_of_a_raw_file_has_its_layout_and_whole_palette():
    said = run("compress", put("a.png", photo(13, 7)), "-k", 12, "-o", "a.raw").stdout
    assert said.count(b"#") == 12 and b"4-bit indices, 7 bytes a row" in said


def compiles(program):
    command = ["cc", "-Wall", "-Wextra", "-Wshadow", "-fsyntax-only", put("main.c", program)]
    return subprocess.run(command, capture_output=True).returncode == 0


@needs_compiler
@pytest.mark.parametrize("stem", ["image", "output"])
def test_a_header_leaves_the_fields_of_libjpeg_alone(stem):
    quantize(photo(5, 3), 4).save(f"{stem}.h")
    program = """
        #include "NAME.h"
        struct decoder { int NAME_width, NAME_height; };
        int row[NAME_width == 5 && NAME_height == 3 ? 1 : -1];
        int area(struct decoder d) { return d.NAME_width * d.NAME_height; }
    """
    assert compiles(program.replace("NAME", stem))


@needs_compiler
def test_a_second_header_of_one_stem_is_not_skipped():
    quantize(photo(5, 3), 4).save("a/icon.h")
    quantize(photo(5, 3)[::-1], 4).save("b/icon.h")
    renamed = "#define icon_palette other_palette\n#define icon_indices other_indices\n"
    first, second = '#include "a/icon.h"\n', '#include "b/icon.h"\n'
    assert compiles(f"{first}{renamed}{second}int size = sizeof other_indices;")
    assert not compiles(first + second)
