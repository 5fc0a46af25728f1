"""Pages with known pens and strokes, photographed in known light, for the tests of `--scan`."""

import io

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

#: What each pen looks like on white.
PENS = {
    "black": (28, 28, 32),
    "red": (205, 45, 50),
    "blue": (40, 70, 190),
    "green": (30, 140, 80),
    "purple": (125, 45, 165),
    "orange": (235, 125, 25),
    "pencil": (185, 185, 188),
    "slate": (120, 130, 150),
    "yellow marker": (255, 245, 110),
    "pink marker": (255, 165, 205),
    "pale marker": (230, 205, 250),
    "green marker": (170, 245, 160),
}
CHALKS = {"white": (235, 235, 230), "yellow": (240, 225, 110), "pink": (240, 140, 170)}
_SHIFT = 4  # bits of a coordinate that lie within a pixel


def _blurred(plane, sigma):
    return cv2.GaussianBlur(plane, (0, 0), sigma) if sigma else plane


class Page:
    """A sheet to write on. `cover` holds how much of each pixel each pen has covered, to 255."""

    def __init__(self, width=1000, height=750, seed=0):
        self.shape = (height, width)
        self.cover = {}
        self.stops = []  # the middle of each full stop, as row and column
        self._random = np.random.default_rng(seed)

    def _of(self, pen):
        return self.cover.setdefault(pen, np.zeros(self.shape, np.uint8))

    def line(self, pen, points, width=3):
        path = np.rint(np.array(points) * 2**_SHIFT).astype(np.int32)
        cv2.polylines(self._of(pen), [path], False, 255, width, cv2.LINE_AA, _SHIFT)
        return self

    def write(self, pen, left, top, length, size=22, width=3):
        """A line of looping words, which ends in a full stop."""
        x = left
        while x < left + length - 2 * size:
            turns = int(self._random.integers(2, 6))
            angle = np.linspace(0, 2 * np.pi * turns, 24 * turns)
            heights = np.interp(angle, angle[::24], self._random.uniform(0.5, 1, turns))
            across = x + size * (angle / 7 + 0.36 * np.sin(angle))
            down = top + size * (1 - heights * (1 - np.cos(angle)) / 2)
            self.line(pen, np.column_stack([across, down]), width)
            x = across[-1] + size
        self.stops.append((top + size, round(x)))
        return self.disc(pen, round(x), top + size, (width + 1) // 2)

    def disc(self, pen, x, y, radius):
        cv2.circle(self._of(pen), (x, y), radius, 255, -1, cv2.LINE_AA)
        return self

    def box(self, pen, left, top, width, height):
        self._of(pen)[top : top + height, left : left + width] = 255
        return self

    def print(self, pen, left, top, text, size=28):
        layer = Image.fromarray(self._of(pen))
        ImageDraw.Draw(layer).text((left, top), text, 255, ImageFont.load_default(size))
        self.cover[pen] = np.array(layer)
        return self

    def _inked(self, paper):
        sheet = np.full((*self.shape, 3), paper, np.float32)
        for pen, cover in self.cover.items():
            share = cover[..., None] / np.float32(255)
            if sum(paper) < 384:  # chalk covers a board, where ink only filters the light
                sheet += share * (np.float32(CHALKS[pen]) - sheet)
            else:
                sheet *= 1 - share * (1 - np.float32(PENS[pen]) / 255)
        return sheet

    def _light(self, falloff, shadow, penumbra):
        height, width = self.shape
        down, across = np.mgrid[:height, :width].astype(np.float32)
        light = 1 - falloff * (np.square(across / width) + np.square(down / height - 0.2)) / 1.64
        hand = np.zeros(self.shape, np.float32)
        palm = round(0.62 * width), round(0.72 * height)
        cv2.circle(hand, palm, height // 6, 1, -1)
        cv2.line(hand, palm, (width, height * 5 // 4), 1, height // 5)
        for tip in ((0.36, 0.55), (0.44, 0.4), (0.55, 0.33), (0.67, 0.36)):
            cv2.line(hand, palm, (round(tip[0] * width), round(tip[1] * height)), 1, height // 18)
        return light * (1 - shadow * _blurred(hand, penumbra * height))

    def photo(
        self,
        *,
        paper=(236, 230, 214),
        falloff=0.35,
        shadow=0.35,
        penumbra=0.015,
        back=None,
        blur=0.8,
        noise=3,
        quality=88,
    ):
        """The page as a JPEG shows it, H x W x 3. The page `back` shows through, mirrored."""
        sheet = self._inked(paper)
        if back:
            behind = np.max([*back.cover.values()], axis=0)[:, ::-1] / np.float32(255)
            sheet *= 1 - 0.22 * _blurred(behind, 2.2)[..., None]
        sheet = _blurred(sheet * self._light(falloff, shadow, penumbra)[..., None], blur)
        sheet += noise * np.random.default_rng(1).standard_normal(sheet.shape, np.float32)
        file = io.BytesIO()
        Image.fromarray(np.rint(sheet).clip(0, 255).astype(np.uint8)).save(
            file, "JPEG", quality=quality
        )
        return np.asarray(Image.open(file))


def written(*pens, width=1000, height=750, seed=0, size=22, stroke=3):
    """A page full of lines, which take the pens in turn."""
    page = Page(width, height, seed)
    for number, top in enumerate(range(2 * size, height - 3 * size, 2 * size + size // 2)):
        page.write(pens[number % len(pens)], 2 * size, top, width - 8 * size, size, stroke)
    return page


def lesson():
    """The README's page: three pens, pencil, a highlighter and a filled shape."""
    page = Page(1500, 1100).line("yellow marker", [(95, 345), (690, 341)], 62)
    page.print("blue", 80, 60, "k-means, in two steps", 84).line("blue", [(80, 165), (880, 160)], 5)
    page.print("black", 80, 220, "1. Give each pixel its nearest centre.", 56)
    page.print("black", 80, 308, "2. Move each centre to its mean.", 56)
    page.print("red", 80, 410, "Repeat until nothing changes!", 56)
    page.print("pencil", 80, 960, "Ask how to choose k...", 56)
    page.line("black", [(700, 560), (700, 1020), (1400, 1020)], 5)
    random = np.random.default_rng(4)
    for pen, x, y in (("red", 880, 860), ("blue", 1210, 690)):
        page.disc(pen, x, y, 34)
        for angle in np.linspace(0, 2 * np.pi, 11)[1:]:
            far = random.uniform(65, 125)
            page.disc(pen, round(x + far * np.cos(angle)), round(y + far * np.sin(angle)), 8)
    return page.write("black", 80, 600, 560, 44, 4).write("blue", 80, 740, 560, 44, 4)


if __name__ == "__main__":  # python -m tools.pages renews the README's picture
    from kmquant import quantize

    back = written("black", width=1500, height=1100, seed=2, size=40, stroke=2)
    before = lesson().photo(back=back, falloff=0.5, shadow=0.4)
    after = quantize(before, scan=True).to_array()
    gap = np.full((len(before), 24, 3), 128, np.uint8)
    sheet = Image.fromarray(np.hstack([before, gap, after])).reduce(3)
    quantize(sheet).save("docs/images/scan.png")
