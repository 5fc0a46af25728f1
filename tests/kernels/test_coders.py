"""Deflate, PNG's filters and the bundle's dither, against zlib and plain references."""

import math
import zlib
from itertools import pairwise

import kmq_reference
import numpy as np
import pytest
from helpers import deflated, noise, photo, unfiltered
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kmquant import quantize
from kmquant.color.space import RGB
from kmquant.dither.mapping import mapping
from kmquant.dither.priced import neighbours
from kmquant.formats.png import image_data
from kmquant.kernels import priced
from kmquant.kernels.png import filter_costs, filter_rows, unfilter
from kmquant.model import pack, unpack
from kmquant.palette.entries import Palette
from tools import pictures

pytestmark = pytest.mark.usefixtures("each_path")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(
    st.tuples(st.integers(1, 300), st.integers(1, 400)),
    st.sampled_from([1, 2, 9, 256]),
    st.sampled_from([1, 1, 3, 300]),
    st.sampled_from([40, 35_000, 1 << 19]),
    st.sampled_from(["fast", "default", "best"]),
)
def test_zlib_inflates_what_we_deflate(monkeypatch, shape, top, run, piece, effort):
    lines = noise(*shape, top=top).repeat(run, axis=1)[:, : 2 * shape[1]].copy()
    lines[len(lines) // 2 :, ::2] = lines[0, ::2]
    monkeypatch.setattr(image_data, "PIECE_BYTES", max(piece, lines.size // 30))
    assert zlib.decompress(deflated(lines, effort)) == unfiltered(lines).tobytes()


def test_codes_stay_within_fifteen_bits():
    counts = [round(1.7**n) for n in range(20)]  # each symbol would be a bit deeper than the next
    data = np.random.default_rng(0).permutation(np.arange(20, dtype=np.uint8).repeat(counts))
    assert zlib.decompress(deflated(data[None], "default")) == b"\0" + data.tobytes()


@pytest.mark.parametrize("picture", [pictures.photo, pictures.chart, pictures.text])
def test_our_deflate_beats_zlibs_best_on_pictures(picture):
    indices = quantize(picture()).indices
    assert len(deflated(indices, "default")) < len(zlib.compress(unfiltered(indices), 9))


@pytest.mark.parametrize("step", [1, 2, 3, 4, 6, 8])
def test_filters(step):
    rows = noise(20, 9 * step) & 0xC3  # with ties for Paeth
    padded = np.pad(rows.astype(int), [(1, 0), (step, 0)])
    left, up, corner = padded[1:, :-step], padded[:-1, step:], padded[:-1, :-step]
    three = np.array([left, up, corner])
    paeth = np.choose(abs(left + up - corner - three).argmin(axis=0), three)
    costs = filter_costs(rows, step)
    for number, guess in enumerate([0 * up, left, up, (left + up) // 2, paeth]):
        expected = (rows - guess).astype(np.uint8)
        lines = filter_rows(rows, step, np.full(20, number, np.uint8))
        assert np.array_equal(lines, np.insert(expected, 0, number, axis=1))
        assert np.array_equal(unfilter(lines, step), rows)
        pairs = [len(set(pairwise(row))) for row in expected]
        assert costs[:, number].tolist() == pairs


class Pricer(kmq_reference.Coder):
    """The specification's model, told which bits to take, and learning from them only if asked."""

    def cost(self, bits, context, *, learn):
        self.wanted, self.learning, self.spent = iter(bits), learn, 0
        kmq_reference.decode_symbol(self, *context)
        return self.spent

    def bit(self, *names):
        bit = next(self.wanted)
        odds = (self.odds(names) + 16) >> 5
        self.spent += 10 - math.log2((odds if bit else 1024 - odds) or 0.25)
        if self.learning:
            self.learn(names, bit)
        return bit


def path_to(symbol, k, neighbours):
    flat, bits, low, high = len(set(neighbours[:4])) == 1, [], 0, k
    if flat and symbol == neighbours[0]:
        return [1]
    while high - low > 1:
        bits.append(int(symbol >= (middle := (low + high) // 2)))
        low, high = (middle, high) if bits[-1] else (low, middle)
    return [0] * flat + bits


def test_the_bundles_dither_takes_the_cheapest_entry_under_the_model():
    pixels, k, price = photo(24, 10), 9, 150
    colors = unpack(pack(quantize(pixels, k, tune="mse").palette))
    table = mapping(Palette(colors, np.zeros(0, np.uint32)), RGB)
    prices = priced.Prices(price=(price,) * 256, per_cell=4)
    chosen = priced.for_model(
        table, pixels, noise(3, 6), prices, neighbours(table.points), table.indices, colors
    )
    model, recent, mix, word = Pricer(b""), {}, kmq_reference.mix, kmq_reference.word
    symbols = dict(np.ndenumerate(chosen.astype(object)))
    for (y, x), symbol in symbols.items():
        n = [symbols.get((y + dy, x + dx), 0) for dx, dy in kmq_reference.OFFSETS]
        eight = mix(mix(0, word(*n[:4])), word(*n[4:8]))
        context = n, eight, recent.get(eight >> 14, 0), colors.tolist()
        costs = np.square(colors[:, :3] - pixels[y, x].astype(int)).sum(axis=1) / price
        costs += [model.cost(path_to(other, k, n), context, learn=False) for other in range(k)]
        assert costs[symbol] < costs.min() + 0.02
        model.cost(path_to(symbol, k, n), context, learn=True)
        recent[eight >> 14] = symbol
