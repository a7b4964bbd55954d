"""One reading after another."""

import numpy as np
import numpy.typing as npt


def scale(values: npt.NDArray[np.float64], factor: float) -> npt.NDArray[np.float64]:
    """The readings in another unit."""
    return values * factor


def is_frost(celsius: npt.NDArray[np.float32]) -> npt.NDArray[np.bool_]:
    """Which readings are below freezing."""
    return celsius < 0


def zero_negatives(rain):
    """Set the readings below zero to zero, in place."""
    rain[rain < 0] = 0.0


def at_least_one(values: npt.NDArray[np.float64]) -> npt.NDArray[np.float64]:
    """The readings, made fit for a logarithmic axis."""
    return np.maximum(values, 1.0)


def bands(edges, values):
    """The number of the band in which each value lies."""
    return np.searchsorted(np.sort(edges), values, side="right")


def dot(left, right):
    """The sum of the products, which wraps around."""
    return left @ right
