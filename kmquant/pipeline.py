"""One image, as pure functions from bytes and settings to bytes and a report.

bytes -> Picture -> Survey -> Palette -> remap -> IndexedImage -> bytes + Report
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kmquant.color.design import design
from kmquant.color.histogram import distinct_colors
from kmquant.color.palette import Palette, imposed, tidied
from kmquant.color.recipe import Recipe
from kmquant.color.remap import remap
from kmquant.color.survey import Subject, Survey
from kmquant.formats import reading, writing
from kmquant.formats.bundles import open_bundle
from kmquant.formats.header import Header
from kmquant.formats.profiles import in_srgb
from kmquant.model import OPAQUE, IndexedImage, Picture
from kmquant.report import Measures, Report, figures
from kmquant.resizing import resized
from kmquant.settings import BUNDLE_FORMATS, MAX_COLORS, Settings


class Output(NamedTuple):
    data: bytes
    report: Report


def prepare(picture: Picture, settings: Settings, format: str, *, srgb: bool = False) -> Picture:
    """The picture that errors are measured against. Colours that a user names are sRGB."""
    picture = resized(picture, settings)
    if srgb or settings.palette or settings.keep:
        picture = in_srgb(picture)
    return picture.with_alpha_cut() if format == "gif" else picture


def quantize(
    picture: Picture,
    settings: Settings,
    format: str,
    input_bytes: int,
    shared: Palette | None = None,
) -> tuple[IndexedImage, Measures]:
    """Quantize for a format, to a palette that is given, shared, or designed for this picture."""
    picture, fixed = prepare(picture, settings, format, srgb=shared is not None), shared
    if settings.palette:
        picture, fixed = imposed(picture, settings.palette)
    top = Recipe.of(settings)
    subject = Subject(picture, top)

    def render(recipe: Recipe) -> IndexedImage:
        palette = fixed or design(subject.survey, _leaving_room(subject, recipe))
        image = IndexedImage(
            remap(subject, palette, recipe), palette.colors, picture.tags, picture.timing
        )
        return image if fixed else tidied(image, settings.keep)

    def size(image: IndexedImage) -> int:
        measures = Measures.of(picture, image, input_bytes, None)
        return len(writing.encode(image, measures, format, settings.effort))

    score = None
    if settings.quality is not None:
        from kmquant.targets import reach_quality

        image, score = reach_quality(subject, top, settings.quality, render, size)
    elif settings.max_bytes is not None:
        from kmquant.targets import fit_size

        image = fit_size(subject, top, settings.max_bytes, render, size)
    else:
        image = render(top)
    return image, Measures.of(picture, image, input_bytes, score)


def _leaving_room(subject: Subject, recipe: Recipe) -> Recipe:
    """An animation marks unchanged pixels with a transparent entry, which is worth a colour."""
    survey, full = subject.survey, recipe.k == MAX_COLORS > len(recipe.settings.keep)
    if full and len(subject.picture.frames) > 1 and survey.colors is None and not survey.has_clear:
        return replace(recipe, k=MAX_COLORS - 1)
    return recipe


def _output(
    data: bytes, image: IndexedImage, measures: Measures, *, alpha_cut: bool = False
) -> Output:
    report = figures(image.frames.shape, image.colors, measures)
    return Output(
        data, report | {"output_bytes": len(data), "note": writing.ALPHA_CUT if alpha_cut else None}
    )


def _has_soft(alpha: np.typing.NDArray[np.uint8]) -> bool:
    return bool(((alpha > 0) & (alpha < OPAQUE)).any())


def compress(
    data: bytes, header: Header, settings: Settings, format: str, shared: Palette | None = None
) -> Output:
    if format in BUNDLE_FORMATS:
        writing.check_still(header.frames, "a bundle")
    picture = reading.decode(data, header)
    may_cut = format == "gif" or (
        settings.palette and not _has_soft(np.array(settings.palette, np.uint8)[:, 3])
    )
    alpha_cut = bool(may_cut) and picture.has_alpha and _has_soft(picture.frames[..., 3])
    image, measures = quantize(picture, settings, format, len(data), shared)
    del picture  # most of the memory in use
    image = writing.fitted(image, format)
    encoded = writing.encode(image, measures, format, settings.effort)
    return _output(encoded, image, measures, alpha_cut=alpha_cut)


def rewrite(data: bytes, header: Header, settings: Settings, *, strip: bool) -> Output:
    """A PNG or GIF in its own format, with its metadata. Rewriting the result changes no byte."""
    from kmquant.formats import gif_read, gif_write, png_metadata, png_write

    picture, format = reading.decode(data, header), header.kind.lower()
    if header.indexed and distinct_colors(picture.frames, settings.k) is not None:
        # Perhaps our own result: quantizing it again would degrade it on every run.
        lossless = replace(settings, quality=None, keep=())
        image, measures = quantize(picture, lossless, format, len(data))
        if settings.keep:  # nor may it lose an entry that was kept though unused
            return _output(data, image, measures)
    else:
        image, measures = quantize(picture, settings, format, len(data))
    if format == "gif":
        blocks = gif_write.profile_block(image.tags.icc) + (
            b"" if strip else gif_read.metadata(data)
        )
        return _output(gif_write.encode(image, blocks), image, measures)
    converted = image.tags != picture.tags
    metadata = None if strip else png_metadata.kept_chunks(data, image.tags, converted=converted)
    return _output(png_write.encode(image, settings.effort, metadata), image, measures)


def decompress(data: bytes, settings: Settings, format: str) -> Output:
    bundle = open_bundle(data, settings.max_pixels)
    image = writing.fitted(bundle.decode(), format)
    encoded = writing.encode(image, bundle.measures, format, settings.effort)
    alpha_cut = format == "gif" and _has_soft(bundle.colors[:, 3])
    output = _output(encoded, image, bundle.measures, alpha_cut=alpha_cut)
    return output._replace(report=output.report | {"input_bytes": len(data)})


def survey(data: bytes, header: Header, settings: Settings, format: str) -> Survey:
    """One picture's part in a palette that several will share."""
    picture = prepare(reading.decode(data, header), settings, format, srgb=True)
    return Subject(picture, Recipe.of(settings)).survey
