"""The same random numbers as tests/support/random.cpp."""

import math
import re

import numpy as np


def random_floats(seed, count):
    first = 0xCBF29CE484222325
    for byte in seed.encode():
        first = (first ^ byte) * 0x100000001B3 % 2**64
    bits = np.uint64(first) + np.arange(count, dtype=np.uint64)
    bits = (bits ^ bits >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> 27) * np.uint64(0x94D049BB133111EB)
    return ((bits ^ bits >> 31) >> 40) / 2**23 - 1


def random_tokens(seed, count, vocabulary):
    return ((random_floats(seed, count) + 1) / 2 * vocabulary).astype(int).tolist()


def special_draw(case, name):
    return next((draw for pattern, draw in case.draws.items() if re.search(pattern, name)), None)


def usual_draw(name, shape):
    if len(shape) > 1:
        return 0, 2 / math.sqrt(shape[-1])
    return 1 if name.endswith("weight") else 0, 0.3


def random_weight(case, name, shape):
    centre, spread = special_draw(case, name) or usual_draw(name, shape)
    values = centre + spread * random_floats(name, math.prod(shape))
    return values.astype(np.float32).reshape(shape)
