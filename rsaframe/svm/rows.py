"""Feature matrices that hand out their rows on request, so that windows are never all expanded at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from rsaframe.arrays import Floats, Ints


class Rows(Protocol):
    def __len__(self) -> int: ...

    def take(self, indices: Ints) -> Floats:
        """A new (len(indices), features) array."""
        ...


@dataclass(frozen=True)
class Dense:
    values: Floats

    def __len__(self) -> int:
        return len(self.values)

    def take(self, indices: Ints) -> Floats:
        return self.values[indices]


@dataclass(frozen=True)
class Selected:
    """Some rows of another matrix."""

    source: Rows
    indices: Ints

    def __len__(self) -> int:
        return len(self.indices)

    def take(self, indices: Ints) -> Floats:
        return self.source.take(self.indices[indices])


@dataclass(frozen=True)
class Stacked:
    """Several matrices, one below the other."""

    parts: Sequence[Rows]

    def __len__(self) -> int:
        return sum(len(part) for part in self.parts)

    def take(self, indices: Ints) -> Floats:
        starts = np.cumsum([0, *map(len, self.parts)])
        owners = np.searchsorted(starts, indices, side="right") - 1
        present = np.unique(owners) if len(owners) else [0]
        pieces = [self.parts[owner].take(indices[owners == owner] - starts[owner]) for owner in present]
        if len(pieces) == 1:
            return pieces[0]
        return np.concatenate(pieces)[np.argsort(np.argsort(owners, kind="stable"))]


def blocks(length: int, size: int) -> list[slice]:
    """Slices of about equal length, none longer than `size`, that cover `range(length)`."""
    count = -(-length // size)
    return [slice(length * k // count, length * (k + 1) // count) for k in range(count)]
