import numpy as np


def empty(is_long: bool):
    return np.zeros(3 if is_long else 1)


def as_ints(is_long: bool):
    return empty(is_long)


def as_singles(is_long: bool):
    return empty(is_long)


def as_list(is_long: bool):
    return empty(is_long)


def masked(is_long: bool):
    return np.ma.masked_array(empty(is_long))


def without_mask(is_long: bool):
    return masked(is_long)


def filled(is_long: bool):
    return np.ma.masked_array(empty(is_long), fill_value=-1)


def doubled(values: np.ndarray):
    return values + values


def length(values: np.ndarray) -> int:
    return len(values)


def is_bare(values: np.ndarray) -> bool:
    return values.size == 0
