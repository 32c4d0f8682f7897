"""The notation of `layout.py`, and the check of a tree against it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from swaywatch.consumers.base.table import Table

Shape = Any
"""A dict has exactly its keys, a tuple exactly its items, and `[shape]` any number of items.
A type stands for its instances. The classes below give the other shapes."""


@dataclass(frozen=True)
class Array:
    """A NumPy array of this type."""

    dtype: str


@dataclass(frozen=True)
class Maybe:
    """This shape, or None."""

    shape: Shape


@dataclass(frozen=True)
class ByName:
    """A dict with any keys, whose values have this shape."""

    shape: Shape


@dataclass(frozen=True)
class SomeOf:
    """A dict with some of these keys."""

    shapes: Mapping[str, Shape]


class LayoutError(Exception):
    """The code would save something that the store's format does not describe."""


def check(value: Any, shape: Shape, path: str) -> None:
    """Raise `LayoutError`, with the path to the first difference, unless the value fits."""
    if isinstance(value, Table):
        value = vars(value)
    items: list[tuple[object, Any, Shape]] = []
    match shape:
        case Maybe():
            if value is not None:
                check(value, shape.shape, path)
        case Array() if np.asarray(value).dtype == shape.dtype:
            pass
        case type() if isinstance(value, shape):
            pass
        case dict() if value.keys() == shape.keys():
            items = [(key, value[key], shape[key]) for key in value]
        case SomeOf() if value.keys() <= shape.shapes.keys():
            items = [(key, value[key], shape.shapes[key]) for key in value]
        case ByName():
            items = [(key, value[key], shape.shape) for key in value]
        case tuple() if len(value) == len(shape):
            items = list(zip(range(len(value)), value, shape, strict=True))
        case list():
            items = [(index, item, shape[0]) for index, item in enumerate(value)]
        case _:
            raise LayoutError(f"{path} is not as state/store/layout.py describes it: {shape}")
    for key, item, item_shape in items:
        check(item, item_shape, f"{path}.{key}")
