import numpy as np

from gauges.any import Log, backwards, count, in_phase, rises, same


def test_floats():
    readings = np.array([0.0, 2.5, 1.0])
    assert backwards(readings).tolist() == [1.0, 2.5, 0.0]
    assert rises(readings) == 1
    assert in_phase(readings)[1] == 2.5
    assert same(readings, readings[:1])
    assert Log(readings).zeros() == 1


def test_ints():
    assert count(np.array([1, 2, 1]), 1) == 2
