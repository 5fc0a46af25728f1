"""Wrong arguments to `quantize`."""

import numpy as np
import pytest
from helpers import noise, photo

from kmquant import UsageError, quantize


@pytest.mark.parametrize(
    "options",
    [
        {"k": 0},
        {"k": 257},
        {"tune": "x"},
        {"image": np.zeros((4, 4, 3), int)},
        {"image": noise(0, 4, 3)},
        {"palette": []},
    ],
)
def test_bad_arguments(options):
    with pytest.raises(UsageError):
        quantize(**{"image": photo()} | options)
