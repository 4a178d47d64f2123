import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rsaframe import Chain, state
from rsaframe.arrays import Floats
from rsaframe.errors import require, unknown
from rsaframe.tasks import Classification


@dataclass(frozen=True, kw_only=True)
class Column(Classification):
    """Your own labels, such as secondary structure: a column of the chain table with one letter or digit a residue."""

    column: str
    masked: str = "?"
    """The characters that mean no label."""
    letters: str = state("")

    @property
    def classes(self) -> tuple[str, ...]:
        """Characters that a metric's name cannot hold are named by their code."""
        return tuple(c if re.fullmatch(r"[A-Za-z0-9_]", c) else f"char{ord(c)}" for c in self.letters or "01")

    def on(self, chains: Sequence[Chain]) -> Self:
        if self.column.lower() not in (columns := {name for chain in chains for name in chain.columns}):
            raise unknown("task.column", self.column, columns)
        letters = {letter for chain in chains for letter in chain.columns.get(self.column.lower(), "")} - set(
            self.masked
        )
        require(
            2 <= len(letters) <= 30,
            f"The column {self.column} has {len(letters)} kinds of label. Use 2 to 30.",
        )
        return replace(self, letters="".join(sorted(letters)))

    def labels(self, chain: Chain) -> Floats:
        text = chain.columns.get(self.column.lower(), "\0" * len(chain))
        return np.array([self.letters.index(letter) if letter in self.letters else np.nan for letter in text])
