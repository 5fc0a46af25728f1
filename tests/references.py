"""Plain, slow versions of the remapping and scoring kernels."""

import numpy as np

from kmquant.color.space import SRGB_TO_LINEAR
from kmquant.metrics import ssimulacra2 as score


def nearest(entries, point):
    return int(np.square(entries - point).sum(axis=1).argmin())


def _owed(error, limit, forgiven):
    return np.clip(error - np.clip(error, -forgiven, forgiven), -limit, limit)


def diffuse(points, entries, strength, limit, forgiven):
    height, width, _ = points.shape
    errors, out = np.zeros((height + 1, width + 2, 4)), np.zeros((height, width), int)
    for y in range(height):
        step = -1 if y % 2 else 1
        for x in range(width)[::step]:
            point, owed = points[y, x], errors[y, x + 1]
            out[y, x] = nearest(entries, point + owed)
            error = _owed(point + owed - entries[out[y, x]], limit, forgiven) * strength / 16
            for dy, dx, share in ((0, step, 7), (1, -step, 3), (1, 0, 5), (1, step, 1)):
                errors[y + dy, x + 1 + dx] += error * share
    return out


def ordered(points, entries, rank, pattern, limit, forgiven):
    out = np.zeros(points.shape[:2], int)
    for y, x in np.ndindex(out.shape):
        point, owed, mix = points[y, x], 0, []
        for _ in range(32):
            mix.append(nearest(entries, point + owed))
            owed = _owed(point + owed - entries[mix[-1]], limit, forgiven)
        out[y, x] = sorted(mix, key=lambda entry: rank[entry])[pattern[y % 8, x % 8] // 2]
    return out


def _roughly_nearest(entries, point):
    return nearest(entries, np.floor(point * 4 + 0.5) / 4)


def quick(points, entries, worth, strength, spread):
    height, width, _ = points.shape
    out, above = np.zeros((height, width), int), np.zeros((width + 2, 4))
    for y in range(height):
        inherited = above[2:] * spread[1] + above[1:-1] * spread[2] + above[:-2] * spread[3]
        entry = 0
        for x in range(width):
            wanted = points[y, x] + inherited[x] + above[x] * spread[0]
            best = _roughly_nearest(entries, wanted)
            stay, move = np.square(wanted - entries[[entry, best]]).sum(axis=1)
            out[y, x] = entry = entry if stay - move < worth else best
            above[x + 1] = (wanted - entries[entry]) * strength
    return out


def with_copies(points, entries, price, strength, spread, literal_bits, copy_bits):
    """With one price, no slack or limit, and every adjacent run followed but no others."""
    height, width, _ = points.shape
    out, above = [], np.zeros((width + 2, 4))
    take = strength * spread[0]
    for y in range(height):
        wanted = (
            points[y] + above[2:] * spread[1] + above[1:-1] * spread[2] + above[:-2] * spread[3]
        )
        literal = [
            literal_bits + np.square(entries[_roughly_nearest(entries, w)] - w).sum() / price
            for w in wanted
        ]
        x, error = 0, np.zeros(4)
        while x < width:
            best, run = 0, [nearest(entries, wanted[x] + error * take)]
            for distance in (1, width, width - 1, width + 1) if width - x >= 4 else ():
                if distance > len(out):
                    continue
                source, gain, carried = out[-distance:], -copy_bits, error
                screened = copy_bits
                for i, share in enumerate((1, 1, 1, 0.5)):
                    carried = wanted[x + i] + carried * take - entries[source[i % distance]]
                    screened += share * np.square(carried).sum() / price
                if screened > sum(literal[x : x + 4]) + 4:
                    continue
                carried = error
                for i in range(width - x):
                    carried = wanted[x + i] + carried * take - entries[source[i % distance]]
                    gain += literal[x + i] - np.square(carried).sum() / price
                    if i >= 2 and gain > best:
                        best, run = gain, [source[j % distance] for j in range(i + 1)]
            for entry in run:
                error = wanted[x] + error * take - entries[entry]
                above[x + 1] = error * strength
                out.append(entry)
                x += 1
    return np.reshape(out, (height, width))


def _blur(plane):
    taps = np.exp(-np.square(np.arange(-5, 6)) / 4.5)
    plane = np.pad(plane, 5)
    for axis in (0, 1):
        plane = np.apply_along_axis(np.convolve, axis, plane, taps / taps.sum(), "valid")
    return plane


def _pyramid(rgb):
    cones = [[0.3, 0.622, 0.078], [0.23, 0.692, 0.078], [0.24342269, 0.20476744, 0.55180987]]
    linear, bias, scales = SRGB_TO_LINEAR[rgb].astype(float), 0.0037930732552754493, []
    while len(scales) < 6:
        long, medium, short = np.moveaxis(
            np.cbrt(linear @ np.transpose(cones) + bias), 2, 0
        ) - np.cbrt(bias)
        y = (long + medium) / 2
        scales.append([7 * (long - medium) + 0.42, y + 0.01, short - y + 0.55])
        even = np.pad(linear, [(0, linear.shape[0] % 2), (0, linear.shape[1] % 2), (0, 0)], "edge")
        linear = (even[::2, ::2] + even[1::2, ::2] + even[::2, 1::2] + even[1::2, 1::2]) / 4
    return [scale[channel] for channel in range(3) for scale in scales]


def ssimulacra2(first, second):
    total = 0
    for a, b, weights in zip(_pyramid(first), _pyramid(second), score._WEIGHTS, strict=False):
        mean_a, mean_b = _blur(a), _blur(b)
        covariance = _blur(a * b) - mean_a * mean_b
        variances = _blur(a * a) - mean_a**2 + _blur(b * b) - mean_b**2
        ssim = (1 - (mean_a - mean_b) ** 2) * (2 * covariance + 0.0009) / (variances + 0.0009)
        edges = (1 + abs(b - mean_b)) / (1 + abs(a - mean_a)) - 1
        maps = np.maximum([1 - ssim, edges, -edges], 0)
        total += weights @ [*maps.mean(axis=(1, 2)), *(maps**4).mean(axis=(1, 2)) ** 0.25]
    total = np.polyval(
        [6.248496625763138e-05, -0.020884521182843837, 2.326765642916932, 0],
        total * 0.9562382616834844,
    )
    return 100 - 10 * total**0.6276336467831387
