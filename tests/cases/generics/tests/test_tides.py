import numpy as np

from tides import Gauge, in_phase, level, rising


def test_tides():
    low, middle, high = (np.array([first, 0], np.int16) for first in (1, 2, 3))
    assert in_phase(np.array([0.5]))[0] == 0.5
    assert rising(low, middle, high)
    assert level(low, low, low)
    assert Gauge(low).starts_like(low)
