"""One picture of each kind that users bring, drawn the same on every run."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

SAMPLES = Path(__file__).resolve().parent.parent / "sample_images"
INKS = [
    *("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd"),
    *("#8c564b", "#e377c2", "#7f7f7f", "#bcbd22", "#17becf"),
]
SIGN_INKS = ("#fdf6e3", "#e63946", "#1d3557", "#2a9d8f", "#ffb703")
_FINER = 4  # shapes are drawn this much larger and reduced, which anti-aliases them


def photo():
    return np.array(Image.open(SAMPLES / "coffee.jpg"))


def portrait():
    return np.array(Image.open(SAMPLES / "astronaut.jpg"))


def chart():
    """Ten thin lines over a grid."""
    image = Image.new("RGB", (480 * _FINER, 320 * _FINER), "white")
    draw = ImageDraw.Draw(image)
    x = np.linspace(30, 460, 200)
    for level in range(20, 320, 40):
        draw.line([30 * _FINER, level * _FINER, 460 * _FINER, level * _FINER], "#dddddd", _FINER)
    for number, ink in enumerate(INKS):
        y = 40 + 26 * number + 30 * np.sin(x / (25 + 3 * number) + number)
        draw.line((np.column_stack([x, y]) * _FINER).ravel().tolist(), ink, 2 * _FINER + 2)
    return np.array(image.reduce(_FINER))


def text():
    """A page of grey text under a dark bar, with blue links and one green word."""
    image = Image.new("RGB", (480 * _FINER, 300 * _FINER), "#fafafa")
    draw = ImageDraw.Draw(image)
    font = ImageFont.load_default(13 * _FINER)
    draw.rectangle([0, 0, 480 * _FINER, 30 * _FINER], "#24292f")

    def write(x, y, words, ink):
        draw.text((x * _FINER, y * _FINER), words, ink, font, stroke_width=1)

    write(10, 8, "Builds of the main branch", "white")
    for row in range(12):
        write(10, 40 + 21 * row, f"Job {row * 37} ran for {row * 7} seconds on one core", "#444444")
        write(320, 40 + 21 * row, "show log", "#0969da")
    write(400, 124, "passed", "#1a7f37")
    return np.array(image.reduce(_FINER))


def shadow():
    """A window with a photo in it, whose soft shadow falls on transparency."""
    alpha = Image.new("L", (400, 300))
    ImageDraw.Draw(alpha).rectangle([60, 62, 340, 252], 130)
    pixels = np.zeros((300, 400, 4), np.uint8)
    pixels[..., 3] = alpha.filter(ImageFilter.GaussianBlur(16))
    pixels[50:240, 60:340] = (240, 240, 240, 255)
    pixels[80:200, 110:290, :3] = Image.fromarray(photo()).resize((180, 120))
    return pixels


def gradient(width=480, height=240):
    """A drawn sky: two slow ramps, with no grain at all."""
    y, x = np.mgrid[0 : 1 : height * 1j, 0 : 1 : width * 1j]
    return np.dstack([40 + 150 * y + 30 * x, 110 + 90 * y, 230 - 60 * x]).round().astype(np.uint8)


def as_jpeg(pixels, quality):
    """The pixels after a trip through JPEG, which halves the resolution of their colour."""
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=quality)
    return np.array(Image.open(file))


def sign(inks=SIGN_INKS, size=22):
    """Shapes and lettering in five inks: the ground, a disc, a board, a triangle and its text."""
    ground, disc, board, triangle, letters = inks
    image = Image.new("RGB", (320 * _FINER, 240 * _FINER), ground)
    draw = ImageDraw.Draw(image)
    font = ImageFont.load_default(size * _FINER)
    draw.ellipse([100, 100, 600, 600], disc)
    draw.rounded_rectangle([450, 300, 1190, 700], 60, board)
    draw.polygon([(150, 900), (750, 900), (420, 540)], triangle)
    draw.text((520, 400), "Harbour Cafe", letters, font, stroke_width=size // 10)
    draw.text((800, 780), "since 1987", board, font, stroke_width=size // 10)
    return np.array(image.reduce(_FINER))


def notes():
    """A photo of a page in uneven light; and where its black, red and blue pens wrote."""
    pens = np.array([(25, 25, 35), (170, 35, 40), (35, 55, 150)])
    image = Image.new("RGB", (400 * _FINER, 300 * _FINER), (242, 236, 222))
    draw = ImageDraw.Draw(image)
    font = ImageFont.load_default(18 * _FINER)
    for row, pen in enumerate(pens[[0, 0, 1, 0, 2, 0, 0, 1, 0, 2]].tolist()):
        words = "the sides are three, four and five long"
        draw.text((60, 50 + 112 * row), words, tuple(pen), font, stroke_width=1)
    page = np.array(image.reduce(_FINER))
    y, x = np.mgrid[0:1:300j, 0:1:400j]
    lit = page * (1 - 0.25 * x - 0.1 * y)[..., None]
    grain = np.random.default_rng(0).normal(0, 3, page.shape)
    taken = as_jpeg(np.uint8(np.clip(lit + grain, 0, 255)), 85)
    return taken, [abs(page - pen).max(axis=2) < 40 for pen in pens]
