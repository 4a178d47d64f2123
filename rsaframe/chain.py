"""One protein chain, with whatever is known about it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from rsaframe.arrays import Floats, Ints

MAX_LENGTH = 100_000  # the longest known protein has 45,000 residues

Domains = tuple[tuple[tuple[int, int], ...], ...]
"""For each domain its segments, as first and last position counted from 1."""


@dataclass(frozen=True, eq=False)
class Chain:
    id: str
    sequence: str
    """Upper-case letters. Every per-residue field has one entry for each."""
    profile: Floats | None = None
    """(L, 20) log-odds scores on PSI-BLAST's scale, in the order of `alphabet.AMINO_ACIDS`."""
    alignment: Ints | None = None
    """(sequences, L) `alphabet.codes`, with this chain first."""
    numbers: tuple[str, ...] | None = None
    """The author's residue numbers with insertion codes; empty for residues without coordinates."""
    asa: Floats | None = None
    """Accessible surface area in Å², NaN where unknown."""
    domains: Domains | None = None
    cluster: str | None = None
    """Chains of one homology cluster always share a fold."""
    split: str | None = None
    """`train` or `test`, for a set with a fixed division."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The other columns of a chain table, such as `exposed` or a task's own labels."""
    features: Mapping[str, Floats] = field(default_factory=dict)
    """Per-residue arrays that a dataset brings ready-made, in place of what they were computed from."""
    aliases: tuple[str, ...] = ()
    """Other names that its profile may be filed under."""
    source: str = ""
    """Where it was read, for messages."""

    def __len__(self) -> int:
        return len(self.sequence)

    def __repr__(self) -> str:
        return f"Chain({self.id!r}, {len(self)} residues)"


def with_distinct_ids(chains: Iterable[Chain]) -> Iterator[Chain]:
    """The second chain called `x` becomes `x#2`, and so on."""
    seen: dict[str, int] = {}
    for chain in chains:
        name = chain.id
        while name in seen:
            seen[chain.id] += 1
            name = f"{chain.id}#{seen[chain.id]}"
        seen[name] = 1
        yield chain if name == chain.id else replace(chain, id=name, aliases=(chain.id, *chain.aliases))
