"""One reading after another."""

import numpy as np
import numpy.typing as npt

SINGLES = np.ndarray[tuple[int], np.dtype[np.float32]]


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


def loudness(pressure: SINGLES) -> npt.NDArray[np.float32]:
    """On a logarithmic scale."""
    return np.log(np.abs(pressure) + np.float32(2))


def mean_size(readings: SINGLES) -> float:
    """The mean of a few readings, without their signs."""
    few = np.minimum(np.abs(np.nan_to_num(readings.ravel()[:50])), np.float32(1e6))
    return float(few.sum() / np.float32(50))


def third(reading: float) -> np.float32:
    """As a gauge with few digits shows it."""
    return np.float32(min(1e6, abs(reading)) + 1) / np.float32(3)


def fahrenheit(celsius: SINGLES) -> npt.NDArray[np.float64]:
    """With all the digits of a float."""
    return celsius.astype(np.float64) * 1.8 + 32


def valid(readings: np.ndarray[tuple[int], np.dtype[np.int16]]) -> np.ma.MaskedArray:
    """With those below zero masked."""
    return np.ma.masked_less(readings, 0)


def width(dtype: npt.DTypeLike) -> int:
    """The bytes that a reading takes."""
    return np.dtype(dtype).itemsize


def is_whole(kind):
    """Whether readings of this class have no fraction."""
    return bool(kind(1.5) == 1)
