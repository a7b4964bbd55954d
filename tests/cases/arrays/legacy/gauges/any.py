"""For readings of any dtype."""

import numpy as np
import numpy.typing as npt


def backwards(readings):
    """The newest first."""
    return readings[::-1]


def rises(readings):
    """How many are greater than the one before."""
    return int((readings[1:] > readings[:-1]).sum())


def high(readings: np.ndarray[tuple[int], np.dtype[np.signedinteger]]) -> npt.NDArray[np.bool_]:
    """Which are greater than 200."""
    return readings.astype(np.int64) > 200


def count(readings, wanted: int):
    """How many are a whole number."""
    return sum(reading == wanted for reading in readings.tolist())


def in_phase(readings):
    """The part of each that is in phase with the supply."""
    return readings.real


def same(first, second) -> bool:
    """Whether two gauges start with one reading."""
    return first[:1].tolist() == second[:1].tolist()


def started(counts: npt.NDArray[np.uint32 | np.uint64]):
    """Which counters have left zero."""
    return counts > 0


class Log:
    """Keeps readings."""

    def __init__(self, readings):
        self._readings = readings

    def zeros(self) -> int:
        return int((self._readings == 0).sum())
