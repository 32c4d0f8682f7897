"""State as plain data: JSON for its shape, and the bytes of its arrays beside that.

Arrays are cut into chunks that are named by their content. So a save writes only what has changed,
and a load notices any damage.
"""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
from xxhash import xxh3_128_hexdigest

from swaywatch.consumers.base.strings import Strings
from swaywatch.consumers.base.table import Table

Tree = dict[str, Any]
"""JSON values, NumPy arrays, `Strings` and tables. A table comes back as a dict of columns."""
Chunks = dict[str, memoryview]

_CHUNK_BYTES = 4 * 2**20


def digest_of(data: bytes | memoryview) -> str:
    """Return the name of a chunk, which is also its checksum."""
    return xxh3_128_hexdigest(data)


def encode(tree: Tree) -> tuple[str, Chunks]:
    """Return the digest of the tree's outline, and the chunks, the outline among them."""
    chunks: Chunks = {}

    def keep(data: memoryview) -> str:
        chunks[digest := digest_of(data)] = data
        return digest

    def outline(value: Any) -> Tree:
        if isinstance(value, Table):
            return vars(value)
        if isinstance(value, Strings):
            return {"$strings": [value.data, value.offsets]}
        array = np.asarray(value)
        order = "F" if np.isfortran(array) else "C"  # Sums follow the layout, to the last digit.
        data = (array.T if order == "F" else array).ravel().view(np.uint8).data
        parts = [keep(data[at : at + _CHUNK_BYTES]) for at in range(0, len(data), _CHUNK_BYTES)]
        return {"$array": [array.dtype.str, array.shape, order, parts]}

    return keep(memoryview(json.dumps(tree, default=outline).encode())), chunks


def decode(root: str, chunk: Callable[[str], bytes]) -> Tree:
    """Undo `encode`. `chunk` gives the bytes that have a digest."""

    def value_of(node: Tree) -> Any:
        match node:
            case {"$strings": [data, offsets]}:
                return Strings(data, offsets)
            case {"$array": [dtype, shape, order, parts]}:
                array = np.empty(shape, dtype, order)
                data, at = array.ravel(order).view(np.uint8).data, 0
                for part in map(chunk, parts):
                    data[at : at + len(part)] = part
                    at += len(part)
                return array
        return node

    tree: Tree = json.loads(chunk(root), object_hook=value_of)
    return tree
