"""The sets that ship with the package; `rsaframe/data/NOTICE.md` credits their source."""

from dataclasses import dataclass

from rsaframe import Loaded
from rsaframe.data import FOLDER
from rsaframe.io.packed import read_packed

DEFAULT_SET_SIZE = 126


@dataclass(frozen=True)
class Promod500:
    """500 PDB chains with HH-suite profiles, and areas computed from their coordinates."""

    def load(self) -> Loaded:
        return Loaded(read_packed(FOLDER / "promod500.npz"))


@dataclass(frozen=True)
class Promod126:
    """126 of those chains, unrelated to each other and to the chains behind the contact matrix."""

    def load(self) -> Loaded:
        return Loaded(Promod500().load().chains[:DEFAULT_SET_SIZE])


@dataclass(frozen=True)
class PromodDomains:
    """PDB chains with alignment measures from Swiss-Prot, and domains computed from their coordinates."""

    def load(self) -> Loaded:
        return Loaded(read_packed(FOLDER / "promod_domains.npz"))
