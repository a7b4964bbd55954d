"""Readings on a grid."""

import numpy as np
import numpy.typing as npt


def quarter_turn(grid):
    """The grid, turned clockwise."""
    return grid[::-1].T


def wet_days(wet: npt.NDArray[np.bool_]) -> npt.NDArray[np.int64]:
    """How often it rained at each station. A row is a day."""
    return wet.sum(axis=0)


def shift_palette(pixels: npt.NDArray[np.uint8], step: int) -> npt.NDArray[np.uint8]:
    """A radar picture with each colour moved along the palette."""
    return pixels + np.uint8(step % 256)


def flattened(grid: np.ndarray[tuple[int, int], np.dtype[np.int16]]) -> list[int]:
    """The readings, row by row."""
    return grid.ravel().tolist()


def fade(pixels: npt.NDArray[np.uint8]) -> None:
    """Halve the brightness of a picture, in place."""
    height, width = pixels.shape
    pixels[:height, :width] //= 2
