"""What one set of constants makes of some images. Each set gets a new process."""

import io
import math

import numpy as np

from kmquant import machine, tuning

_VISUALLY_LOSSLESS = 90  # a higher score earns nothing
_GROUND = 230
_RUN = 8


def _streakiness(error):
    """How much of the error survives averaging along a row, which is what shows as streaks."""
    runs = error[:, : error.shape[1] // _RUN * _RUN].reshape(len(error), -1, _RUN, 3).mean(axis=2)
    return float(np.sqrt(np.square(runs).mean())) if runs.size else 0


def measure_all(constants, paths, options, format):
    """Log bytes, the score and log streakiness of each image. With no `format`, of a rewrite."""
    for full_name, value in constants.items():
        group, name = full_name.split(".")
        setattr(getattr(tuning, group), name, value)
    machine.limit_threads(1)

    # Only now, since some modules read constants as they load.
    from kmquant import quantize
    from kmquant.batch import work
    from kmquant.batch.runner import Made
    from kmquant.formats import reading
    from kmquant.metrics.ssimulacra2 import over, score
    from kmquant.settings import Settings

    def loaded(data):
        return reading.load(io.BytesIO(data), Settings(first_frame=True))

    def shown(data):
        return over(reading.decode(*loaded(data)).frames[0], _GROUND)

    def result_of(source):
        """Its bytes, and a file that shows it. A bundle does not."""
        if format:
            result = quantize(source, format=format, **options)
            return len(result.to_bytes()), result.to_bytes("png")
        settings = Settings(**options)
        made = work.rewritten(*reading.load(io.BytesIO(source), settings), settings, strip=False)
        data = bytes(made.data) if isinstance(made, Made) else source
        return len(data), data

    rows = []
    for path in paths:
        source = path.read_bytes()
        size, file = result_of(source)
        before = shown(source)
        after = shown(file)
        streaks = _streakiness(after.astype(np.float32) - before)
        earned = min(score(before, after), _VISUALLY_LOSSLESS)
        rows.append((math.log(size), earned, math.log(streaks + 0.1)))
    return rows
