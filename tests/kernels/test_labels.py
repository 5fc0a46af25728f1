"""The kernels that find grounds and choose a poster's labels, against plain references."""

from itertools import product

import cv2
import numpy as np
import pytest
from helpers import noise, photo, soft_disc, visible

from kmquant.color.space import RGB
from kmquant.dither.mapping import mapping
from kmquant.kernels import labels as kernels
from kmquant.kernels.grounds import survey_blocks
from kmquant.kernels.regions import join_small_regions
from kmquant.model import pack
from kmquant.palette.entries import Palette
from tools import pictures

pytestmark = pytest.mark.usefixtures("each_path")


def rgba(pixels):
    opaque = np.full((*pixels.shape[:2], 4 - pixels.shape[2]), 255, np.uint8)
    return visible(np.dstack([pixels, opaque])).astype(int)


@pytest.mark.parametrize(
    "pixels", [pictures.as_jpeg(pictures.sign(), 70)[60:130, 100:165].copy(), soft_disc(34)]
)
def test_survey_blocks(pixels):
    tolerances = np.arange(256, dtype=np.uint8) // 9
    found = np.stack(survey_blocks(pixels, tolerances), axis=2)
    for row, column in np.ndindex(found.shape[:2]):
        block = rgba(pixels)[32 * row : 32 * row + 32 : 3, 32 * column : 32 * column + 32]
        contrast, middle = np.ptp(block, axis=(0, 1)).max(), block[len(block) // 2]
        tried = *block[0, [0, -1]], *middle[[0, (len(middle) - 1) // 2, -1]], *block[-1, [0, -1]]
        ground = max((abs(block - c).max(2) <= tolerances[contrast] for c in tried), key=np.sum)
        trios = ground[:, :-2] & ground[:, 1:-1] & ground[:, 2:]
        bends = abs(np.diff(block, 2, axis=1)).max(axis=2, initial=0)[trios]
        rough = bends[bends > 1]
        expected = [contrast, ground.size, ground.sum(), trios.sum(), len(rough), rough.sum()]
        assert found[row, column].tolist() == expected


VOTES = ((1, 0, 3, 20, 2, 0, 0), (4, 9, 14, 0, 13, 8, 5), (0, 0, 6, 15, 0, 7, 0))
FIRM = 127


def voted(first, costs, sweeps):
    """The labels, from H x W x k costs in votes. A row's pixels all vote at once."""
    labels, (height, width) = first.copy(), first.shape
    for _, y in product(range(sweeps), range(height)):
        left = costs[y].copy()
        for x, dy, dx in product(range(width), (-1, 0, 1), range(-3, 4)):
            if 0 <= y + dy < height and 0 <= x + dx < width:
                left[x, labels[y + dy, x + dx]] -= VOTES[1 + dy][3 + dx]
        is_beaten = left.min(axis=1) < left[np.arange(width), first[y]]
        labels[y] = np.where(is_beaten, left.argmin(axis=1), first[y])
    return labels


def cheapest_copies(costs, own, above, packed, new_byte, new_copy):
    """Every row that costs the least, of all the ways to copy some bytes from above."""
    count, prices = len(own) // packed, {}
    own_bytes = own[: count * packed].reshape(count, packed)
    is_new = np.append(False, (own_bytes[1:] != own_bytes[:-1]).any(axis=1))
    for copies in map(np.array, product((False, True), repeat=count)):
        row = np.where(np.pad(copies.repeat(packed), (0, len(own) % packed)), above, own)
        starts = np.count_nonzero(np.diff(copies.astype(int), prepend=0) > 0)
        price = costs[np.arange(len(row)), row].sum() + new_copy * starts
        prices.setdefault(price + new_byte * (is_new & ~copies).sum(), []).append(row.tolist())
    return prices[min(prices)]


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize(("packed", "width"), [(2, 15), (4, 27), (8, 33), (2, 2)])
def test_label_regions(channels, packed, width):
    pixels = noise(9, width, channels, top=40)
    colors = np.hstack([noise(5, 3, top=40, seed=1), np.full((5, 1), 255, np.uint8)])
    if channels == 4:
        pixels[..., 3], colors[-1] = np.where(noise(9, width, top=3), 255, 0), 0
        pixels[0, 0] = 255  # so that it has an opaque pixel, however narrow it is
    locked = pack(pixels[4, :1])
    distances = np.square(rgba(pixels)[:, :, None] - colors).sum(axis=3)
    distances = distances + 1e6 * ((rgba(pixels)[..., 3:] == 255) & (colors[:, 3] < 255))
    ranks = distances.argsort(axis=2, kind="stable").argsort(axis=2)
    costs = np.floor((distances - distances.min(axis=2, keepdims=True)) / 4)
    costs[(ranks > 1) | (costs >= FIRM) | ((ranks > 0) & (pack(pixels) == locked)[..., None])] = 1e6

    def labelled(sweeps, new_byte, new_copy):
        voting = kernels.Voting(VOTES, sweeps, 1 / 4, packed, new_byte, new_copy)
        return kernels.label_regions(mapping(Palette(colors, locked), RGB), pixels, voting)

    expected = voted(ranks.argmin(axis=2), costs, 2)
    assert np.array_equal(labelled(2, 0, 2000), expected)
    copied = labelled(2, 70, 30)
    for y in range(1, len(copied)):
        best = cheapest_copies(costs[y], expected[y], copied[y - 1], packed, 70, 30)
        assert copied[y].tolist() in best


RULES = {
    "chroma": 0.6,
    "dilution": 0.15,
    "overshoot": 0.4,
    "usual": 30,
    "faint": 40,
    "loosely": 0.04,
    "closely": 0.002,
}


def blendable(colors):
    luma = colors[..., :3] @ [0.299, 0.587, 0.114]
    red, blue = ((colors[..., c] - luma) * RULES["chroma"] for c in (0, 2))
    return np.stack([luma - 127.5, red, blue, luma * 0 + 127.5], -1) * colors[..., 3:] / 255


def place_on(line, step, off, faint=0):
    place = np.clip(step @ line / max(line @ line, 1), 0, 1)
    return place if np.square(step - place * line).sum() <= off * (line @ line) + faint else -1


def label_of_blend(points, settled, labels, entries, is_shade, softness, at):
    def furthest(reach, step, colour, favour):
        spans = (
            [near for near in range(c - reach * step, c + reach * step + 1, step) if 0 <= near < n]
            for c, n in zip(at, labels.shape, strict=True)
        )
        return max(
            product(*spans),
            key=lambda p: (np.square(points[p] - colour).sum() + 1) * (favour if settled[p] else 1),
        )

    own = points[at]
    ground_at = furthest(2, softness, own, 1e6)
    ground = points[ground_at]
    peak = points[furthest(1, 1, ground, 1)]
    place = place_on(peak - ground, own - ground, RULES["loosely"], RULES["faint"])
    if place < 0:
        peak, place = own, 1
    area_at = furthest(2, softness, ground, 1e6)
    ink, label = points[area_at], labels[area_at]
    usable = (entries[:, 3] == 127.5) | (own[3] < 127.5)
    is_between_areas = settled[area_at] and (own[3] < 127.5 or ink[3] == 127.5)
    is_between_areas &= (
        place_on(ink - ground, peak - ground, RULES["loosely"], RULES["faint"]) > 0.8
    )
    if not is_between_areas:
        line = peak - ground
        along = (entries - peak) @ line
        discount = 1 - np.where(along > 0, RULES["dilution"], RULES["overshoot"])
        saved = along**2 * discount / (line @ line + RULES["faint"])
        label = np.where(usable, np.square(entries - peak).sum(axis=1) - saved, np.inf).argmin()
        ink = entries[label]
    choices = [(ink, label)]
    if place < 0.5 and settled[ground_at] and (own[3] < 127.5 or ground[3] == 127.5):
        choices = [(ground, labels[ground_at])]
    for j in np.flatnonzero(usable & (is_shade | (not is_between_areas))):
        off = RULES["loosely" if is_shade[j] else "closely"]
        if place_on(ink - ground, entries[j] - ground, off) > 0.1:
            choices.append((entries[j], j))
    return min(choices, key=lambda choice: np.square(choice[0] - own).sum())[1]


@pytest.mark.parametrize("pixels", [photo(30, 24), soft_disc(26)])
@pytest.mark.parametrize("softness", [1, 2])
def test_label_blends(pixels, softness):
    colors = np.uint8(rgba(pixels)[[2, 5, 9, 12, 15, 18, 21], [3, 20, 9, 14, 6, 22, 11]])
    colors[3, 3] = 255
    points, entries = blendable(rgba(pixels)), blendable(colors.astype(int))
    visibility, labels = noise(*pixels.shape[:2], top=8), noise(*pixels.shape[:2], top=7, seed=1)
    is_shade = np.arange(7) % 2 > 0
    settled = (visibility == 0) | (visibility % 4 == 3) | (points[..., 3] == 0)
    expected = labels.copy()
    for at in map(tuple, np.argwhere(~settled)):
        if 3 <= at[0] < 20 and np.square(points[at] - entries[labels[at]]).sum() > RULES["usual"]:
            expected[at] = label_of_blend(points, settled, labels, entries, is_shade, softness, at)
    rules = kernels.Blending(**RULES, softness=softness)
    kernels.label_blends(pixels, visibility, colors, is_shade, rules, slice(3, 20), labels)
    assert np.array_equal(labels, expected)


def region_at(labels, at):
    _, numbers = cv2.connectedComponents(np.uint8(labels == labels[at]), connectivity=4)
    return numbers == numbers[at]


def premultiplied(colors):
    return np.concatenate([colors[..., :3], colors[..., :1] * 0 + 255], -1) * colors[..., 3:]


@pytest.mark.parametrize("least", [1, 2, 3, 7, 40, 1000])
@pytest.mark.parametrize("shape", [(11, 13, 3), (11, 13, 4), (1, 30, 3), (30, 1, 3)])
def test_join_small_regions(least, shape):
    pixels, colors = noise(*shape), noise(200, 4, seed=1)
    colors[::100, 3] = 255
    labels = noise(*shape[:2], top=4, seed=2) * np.uint8(50)
    expected, entries = labels.copy(), premultiplied(colors.astype(int))
    for limit, at in product(2 ** np.arange(9), np.ndindex(labels.shape)):
        while (inside := region_at(expected, at)).sum() <= min(limit, least - 1, labels.size - 1):
            if tuple(np.argwhere(inside)[0]) != at:
                break
            grown = cv2.dilate(np.uint8(inside), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
            beside = np.unique(expected[(grown > 0) & ~inside])
            mean = premultiplied(rgba(pixels)[inside]).sum(axis=0) // inside.sum()
            fades = (colors[beside, 3] < 255) & (colors[expected[at], 3] == 255)
            costs = np.square(entries[beside] - mean).sum(axis=1) + (fades.astype(int) << 40)
            expected[inside] = beside[costs.argmin()]
    join_small_regions(pixels, colors, least, labels)
    assert np.array_equal(labels, expected)
