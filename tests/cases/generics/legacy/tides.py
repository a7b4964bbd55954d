"""For heights of several dtypes. The port has no dependency."""

import numpy as np
import numpy.typing as npt

Heights = npt.NDArray[np.int8 | np.int16 | np.int32]


def in_phase(heights):
    """The part of each that is in phase with the moon."""
    return heights.real


def rising(low: Heights, middle: Heights, high: Heights) -> bool:
    """Whether three gauges start in this order."""
    return low[:1].tolist() < middle[:1].tolist() < high[:1].tolist()


def level(low, middle, high) -> bool:
    """Whether three gauges start alike."""
    return low[:1].tolist() == middle[:1].tolist() == high[:1].tolist()


class Gauge:
    """Keeps its first height."""

    def __init__(self, heights: Heights):
        self._first = heights[:1].tolist()

    def starts_like(self, heights: Heights) -> bool:
        return self._first == heights[:1].tolist()
