"""Growing and pooling maps, against NumPy's windows."""

import numpy as np
import pytest
from helpers import noise
from numpy.lib.stride_tricks import sliding_window_view

from kmquant.maps import grown, pooled


@pytest.mark.parametrize("shape", [(1, 1), (2, 9), (7, 8)])
def test_each_place_gets_the_greatest_around_it(shape):
    values = noise(*shape).astype("f4")
    windows = sliding_window_view(np.pad(values, [(3, 3), (1, 1)]), (7, 3))
    assert np.array_equal(grown(values, down=3, across=1), windows.max(axis=(2, 3)))
    squares = sliding_window_view(np.pad(values, (0, 1)), (2, 2))[::2, ::2]
    assert np.array_equal(pooled(values), squares.max(axis=(2, 3)))
