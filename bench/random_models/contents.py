"""What an architecture puts into a file."""

import dataclasses
import math
from typing import Any

import numpy as np
from gguf import GGMLQuantizationType as Type
from numpy.typing import NDArray

Setting = bool | int | float | str | list[int] | list[bool]


@dataclasses.dataclass(frozen=True)
class Matrix:
    shape: tuple[int, ...]  # experts if any, rows, columns
    deviation: float
    type: Type | None  # only for those that llama-quantize leaves alone


class Contents:
    """Settings without the architecture's prefix, and tensors whose values keep a run finite."""

    def __init__(self, random: np.random.Generator) -> None:
        self.random = random
        self.settings: dict[str, Setting] = {}
        self.floats: dict[str, NDArray[np.float32]] = {}
        self.matrices: dict[str, Matrix] = {}

    def matrix(
        self, name: str, *shape: int, deviation: float | None = None, kept_as: Type | None = None
    ) -> None:
        # With this deviation a product is as large as its input, so activations stay near one.
        usual = 1 / math.sqrt(shape[-1])
        self.matrices[f"{name}.weight"] = Matrix(shape, deviation or usual, kept_as)

    def values(self, name: str, values: NDArray[Any]) -> None:
        self.floats[name] = values.astype(np.float32)

    def uniform(self, name: str, low: float, high: float, *shape: int) -> None:
        self.values(name, self.random.uniform(low, high, shape))

    def gains(self, name: str, *shape: int) -> None:
        self.uniform(f"{name}.weight", 0.8, 1.2, *shape)

    def biases(self, name: str, *shape: int) -> None:
        self.uniform(f"{name}.bias", -0.1, 0.1, *shape)
