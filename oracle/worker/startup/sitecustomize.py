"""Starts the recorder in every Python that a recorded command runs."""

import os
import sys

sys.path.insert(0, os.path.dirname(os.path.dirname(__file__)))

from pyrity_worker import recorder

recorder.start(add_packages=False)
