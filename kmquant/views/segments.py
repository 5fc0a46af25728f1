"""Segmentation: clusters of pixels as a label image, masks and a description."""

import json
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kmquant import tuning
from kmquant.clustering.lloyd import relax
from kmquant.clustering.points import Points
from kmquant.clustering.start import cluster
from kmquant.errors import KmquantError
from kmquant.formats.header import Header
from kmquant.formats.png import write as png_write
from kmquant.kernels.measure import count_bytes
from kmquant.kernels.regions import join_small_regions
from kmquant.machine import bands
from kmquant.model import (
    OPAQUE,
    F64Array,
    I64Array,
    IndexedImage,
    Picture,
    U8Array,
    bounding_box,
    pack,
    reindexed,
    to_hex,
    unpack,
)
from kmquant.palette.hues import favoring_rare_hues
from kmquant.pipeline.plan import for_prepared, plan_view, require_still
from kmquant.pipeline.prepare import prepare
from kmquant.pipeline.run import choose
from kmquant.recipe import Recipe
from kmquant.settings import MAX_COLORS, Settings

LABELS = "labels.png"
DESCRIPTION = "segments.json"
_SAMPLES = 1 << 16


def _by_place_and_color(frame: U8Array, settings: Settings, spatial: float) -> IndexedImage:
    """k-means on colour, x and y, where the longer side spans `spatial` times 255."""
    recipe = Recipe.of(settings)
    height, width, channels = frame.shape
    pixels = frame.reshape(-1, channels)
    scale = spatial * 255 / max(height, width)

    def features(places: I64Array) -> F64Array:
        colors = recipe.space.points(unpack(pack(pixels[places])))[:, :3]
        return np.column_stack([colors, *(np.array(np.divmod(places, width)) * scale)])

    def visible() -> Iterator[I64Array]:
        for rows in bands(height, width):
            places = np.arange(rows.start * width, rows.stop * width)
            places = places[pixels[places, 3] > 0] if channels == 4 else places
            if len(places):
                yield places

    generator = np.random.default_rng(settings.seed)
    share = _SAMPLES / sum(map(len, visible()))
    sample = np.concatenate([part[generator.random(len(part)) < share] for part in visible()])
    coordinates = features(sample)
    weights = np.ones(len(sample))
    if recipe.poster:
        weights = favoring_rare_hues(coordinates[:, :3], weights, tuning.Poster.hue_cell)
    points = Points(coordinates, weights, in_order=True)
    centres = relax(
        points, cluster(points, settings.most_colors, init=settings.init, seed=settings.seed), 30
    )
    k = len(centres)
    labels = np.full(len(pixels), k % MAX_COLORS, np.uint8)
    sums = np.zeros((k, 4))
    for places in visible():
        part = Points(features(places), np.ones(len(places)), in_order=True).assign(centres)
        labels[places] = part.labels
        by_channel = [np.bincount(part.labels, channel, k) for channel in pixels[places, :3].T]
        sums += np.column_stack([*by_channel, part.weights])
    colors = np.zeros((min(k + 1, MAX_COLORS), 4), np.uint8)
    colors[:k, :3] = np.rint(sums[:, :3] / np.maximum(sums[:, 3:], 1))
    colors[:k, 3] = OPAQUE
    indices = labels.reshape(height, width)
    if settings.min_area:
        join_small_regions(frame, colors, settings.min_area, indices)
    return IndexedImage(indices[None], colors)


def segment(picture: Picture, header: Header, settings: Settings, spatial: float) -> IndexedImage:
    """Labels, from 0 for the largest cluster. Transparent pixels have one more, after the rest."""
    require_still(header.frames, "segments")
    plan = plan_view(settings, header, "visible")
    picture = prepare(picture, plan)
    if picture.has_alpha and not picture.frames[..., 3].any():
        raise KmquantError("every pixel is transparent")
    k = min(settings.most_colors, MAX_COLORS - picture.has_alpha)
    if spatial:
        image = _by_place_and_color(picture.frames[0], replace(settings, k=k), spatial)
    else:
        plan = for_prepared(plan, k=k + picture.has_alpha, dither="none")
        result, _ = choose([picture], plan, 0)
        image = result.image
    areas = count_bytes(image.frames)[: len(image.colors)]
    if not areas[image.colors[:, 3] > 0].any():
        raise KmquantError("everything visible is smaller than --min-area")
    order = np.lexsort((-areas, image.colors[:, 3] == 0, areas == 0))
    labels = reindexed(image.frames, order.argsort().astype(np.uint8))
    return IndexedImage(labels, image.colors[order[: np.count_nonzero(areas)]], picture.tags)


def segment_files(labels: IndexedImage, settings: Settings) -> dict[str, bytes]:
    """The label image, a mask for each cluster and the description, by file name."""
    files = {LABELS: png_write.encode(labels, settings.effort)}
    clusters = []
    for label, color in enumerate(to_hex(labels.colors[labels.colors[:, 3] > 0])):
        inside = labels.frames == label
        name = f"mask-{label}.png"
        files[name] = png_write.encode_mask(inside[0], settings.effort)
        rows, columns = bounding_box(inside[0])
        box = [columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start]
        area = int(np.count_nonzero(inside))
        clusters.append({"label": label, "color": color, "area": area, "bbox": box, "mask": name})
    _, height, width = labels.frames.shape
    description = {"width": width, "height": height, "clusters": clusters}
    return files | {DESCRIPTION: json.dumps(description, indent=2).encode() + b"\n"}
