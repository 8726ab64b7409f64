import numpy as np

from . import right, wrong

right("first-check", 9)
right("first-check", np.float32(9))
wrong("first-check", "middle-counted-twice", 10)
wrong("first-check", "middle-left-out", 4 * 2)
wrong("first-check", "whole-grid", 7 * 7)
wrong("first-check", "pale-pixels", 40)
wrong("first-check", None, 5)
wrong("first-check", None, "nine")
