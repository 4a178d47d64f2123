"""Finds each chain's profile or alignment among the user's files, and checks that it belongs."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from rsaframe import profiles
from rsaframe.alphabet import BLOSUM62, GAP, UNKNOWN, codes
from rsaframe.arrays import Floats, Ints
from rsaframe.chain import Chain
from rsaframe.errors import InputError
from rsaframe.io import alignment, cuff_barton, hhm, pssm
from rsaframe.io.files import Source

# Where a chain has several files, the first kind in this list gives its profile.
SUFFIXES = (*pssm.SUFFIXES, ".hhm", *cuff_barton.SUFFIXES, *alignment.SUFFIXES)


class ProfileFiles:
    def __init__(self, sources: Iterable[Source]) -> None:
        self._by_name: dict[str, list[Source]] = defaultdict(list)
        self._a3m: dict[str, Source] = {}
        for source in sources:
            if source.suffix in SUFFIXES:
                for name in {source.stem, Source(source.stem).stem if _wraps_fasta(source) else source.stem}:
                    self._by_name[name].append(source)
            if source.suffix in alignment.A3M:
                self._a3m[source.name] = source

    def attach(self, chain: Chain, *, scored: bool = True) -> Chain:
        """The chain with the profile and alignment that are filed under its id, or else an A3M of its sequence.

        Without `scored` the files are read and checked as usual, but the costly step is left out: the chain gets
        the whole alignment, and zeros for the profile that would be made from it.
        """
        if chain.source in self._a3m:
            return _with_alignment(chain, self._a3m[chain.source], False, scored)
        named = self._with_named(chain, scored)
        if named.profile is None and chain.sequence in self._by_sequence:
            return _with_alignment(chain, self._by_sequence[chain.sequence], False, scored)
        return named

    @cached_property
    def _by_sequence(self) -> dict[str, Source]:
        """ColabFold numbers its alignments, and AlphaFold gives all of them one name."""
        found: dict[str, Source] = {}
        for source in self._a3m.values():
            with suppress(InputError):
                found.setdefault(alignment.query_of(source), source)
        return found

    def _with_named(self, chain: Chain, scored: bool) -> Chain:
        names = [chain.id, *chain.aliases]
        if entry := re.fullmatch(r"(\d\w{3})_(\w+)", chain.id):  # 1abc_A is also filed as 1abcA and 1abc
            names += [entry[1] + entry[2], entry[1]]
        if entry := re.fullmatch(r"(?:sp|tr)\|([^|]+)\|.*", chain.id):  # and a UniProt entry by its accession
            names.append(entry[1])
        spellings = (spelling for name in names for spelling in (name, re.sub(r"[^\w.\-]", "_", name)))
        name = next((spelling for spelling in spellings if spelling in self._by_name), "")
        # A file named after a whole entry may be that of another of its chains.
        may_be_another = chain.id.rpartition("_")[0] == name
        given, has_profile = chain, False
        for source in sorted(self._by_name.get(name, []), key=lambda source: SUFFIXES.index(source.suffix)):
            try:
                if source.suffix in (*pssm.SUFFIXES, ".hhm"):
                    chain, has_profile = chain if has_profile else _with_profile(chain, source), True
                elif chain.alignment is given.alignment:
                    chain = _with_alignment(chain, source, has_profile, scored)
            except _Mismatch:
                if not may_be_another:
                    raise
        return chain


class _Mismatch(InputError):
    """The profile is of another sequence."""


def _wraps_fasta(source: Source) -> bool:
    """Like 1abc.fasta.pssm, as shell loops name their output."""
    return Source(source.stem).suffix in alignment.FASTA


def _with_profile(chain: Chain, source: Source) -> Chain:
    letters, scores, consensus = (*hhm.read_hhm(source), False) if source.suffix == ".hhm" else pssm.read_pssm(source)
    if consensus and len(letters) == len(chain) and _fits(scores, chain.sequence):
        letters = chain.sequence
    return _placed(chain, source, letters, scores, None)


def _fits(scores: Floats, sequence: str) -> bool:
    """A profile scores its own sequence well, and any other below zero."""
    residues = codes(sequence)
    known = np.flatnonzero(residues < UNKNOWN)
    return bool(scores[known, residues[known]].sum() >= 0.15 * BLOSUM62.diagonal()[residues[known]].sum())


def _with_alignment(chain: Chain, source: Source, keep_profile: bool, scored: bool) -> Chain:
    if source.suffix in cuff_barton.SUFFIXES:
        read = cuff_barton.read_cuff_barton(source)
        letters, rows = read.sequence, np.asarray(read.alignment)
    elif aligned := alignment.read_alignment(source, chain.sequence):
        letters, rows = aligned
    else:
        return chain
    scores = profiles.from_alignment(rows) if scored and not keep_profile else np.zeros((len(letters), 20), np.float32)
    placed = _placed(chain, source, letters, scores, profiles.thinned(rows) if scored else rows)
    return replace(placed, profile=chain.profile) if keep_profile else placed


def _placed(chain: Chain, source: Source, letters: str, scores: Floats, rows: Ints | None) -> Chain:
    positions = locate(chain, letters, source)
    covered = positions >= 0
    # The profile knows the residues that a structure's gaps hid.
    filled = list(chain.sequence)
    for k in (match.start() for match in re.finditer("X", chain.sequence)):
        if covered[k] and _is_gap(chain, k):
            filled[k] = letters[positions[k]]
    sequence = "".join(filled)
    profile = np.where(covered[:, None], scores[positions], profiles.from_sequence(sequence))
    if rows is not None:
        rows = np.where(covered, rows[:, positions], np.uint8(GAP))
        rows[0] = codes(sequence)
    return replace(chain, sequence=sequence, profile=profile, alignment=chain.alignment if rows is None else rows)


def _is_gap(chain: Chain, position: int) -> bool:
    return chain.numbers is not None and not chain.numbers[position]


def locate(chain: Chain, letters: str, source: Source) -> Ints:
    """For each residue of the chain its position in `letters`, or −1.

    The two must be the same sequence, except that a structure may show only part of it.
    """
    ours, theirs = codes(chain.sequence), codes(letters)
    if chain.sequence == letters:
        return np.arange(len(ours))
    if len(ours) == len(theirs):
        wild = np.isin(list(chain.sequence), ["U", "O"]) | (ours == UNKNOWN) | (theirs == UNKNOWN)
        differing = np.flatnonzero((ours != theirs) & ~wild)
        if not len(differing):
            return np.arange(len(ours))
        cause = f"has {letters[differing[0]]} at position {differing[0] + 1} but {chain.id} has "
        cause += chain.sequence[differing[0]]
    else:
        cause = f"has {len(letters)} residues but {chain.id} has {len(chain)}"
    if chain.numbers is not None and (positions := _locate_stretches(chain, letters)) is not None:
        return positions
    raise _Mismatch(source.error(f"the profile {cause}. Rebuild it from the same sequence."))


def _locate_stretches(chain: Chain, letters: str) -> Ints | None:
    """Find each unbroken stretch of resolved residues, in order and letter for letter."""
    shown = "".join(" " if _is_gap(chain, k) else letter for k, letter in enumerate(chain.sequence))
    positions, start, shift = np.full(len(chain), -1), 0, 0
    for stretch in re.finditer(r"\S+", shown):
        pattern = re.compile("".join("." if letter in "XBZJUO" else f"[{letter}X]" for letter in stretch[0]))
        # A short stretch can occur twice, so try first where the numbering puts it.
        found = pattern.match(letters, max(start, stretch.start() + shift)) or pattern.search(letters, start)
        if not found:
            return None
        positions[stretch.start() : stretch.end()] = range(found.start(), found.end())
        if start and found.start() - stretch.start() == shift:  # the gap has the same length in both
            positions[start - shift : stretch.start()] = range(start, found.start())
        start, shift = found.end(), found.start() - stretch.start()
    return positions
