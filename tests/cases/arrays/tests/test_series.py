import numpy as np

from gauges.series import at_least_one, bands, dot, is_frost, is_whole, scale, zero_negatives


def test_scale():
    assert scale(np.array([1.0, 2.5]), 2.0).tolist() == [2.0, 5.0]


def test_is_frost():
    assert is_frost(np.array([-0.5, 3.0], dtype=np.float32)).tolist() == [True, False]


def test_zero_negatives():
    rain = np.array([0.4, -0.1, 2.0])
    zero_negatives(rain)
    assert rain.tolist() == [0.4, 0.0, 2.0]


def test_at_least_one():
    assert at_least_one(np.array([0.25, 8.0])).tolist() == [1.0, 8.0]


def test_bands():
    assert bands(np.array([10, 20, 30]), np.array([5, 25, 99])).tolist() == [0, 2, 3]


def test_dot():
    signs = np.sign(np.sin(np.arange(1, 20_001))).astype(np.int32)
    assert dot(signs, signs) == 20_000


def test_is_whole():
    assert is_whole(np.int16) and not is_whole(np.float32)
