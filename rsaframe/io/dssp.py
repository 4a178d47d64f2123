"""DSSP's output, classic and as mmCIF. Its areas are for all chains of the file together."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from rsaframe.chain import Chain
from rsaframe.io.files import Source
from rsaframe.io.residues import Residue, chain_of


def read_classic(source: Source) -> list[Chain]:
    lines = enumerate(source.lines(), 1)
    if not any(line.startswith("  #  RESIDUE") for _, line in lines):
        raise source.error("DSSP's residue table is missing. Run DSSP again.")
    chains: dict[str, list[Residue]] = defaultdict(list)
    bonded = False
    for number, line in lines:
        if not line.strip():
            continue
        try:
            letter = "C" if line[13].islower() else line[13]  # the halves of a disulfide share a small letter
            if letter != "!":
                if len(line.rstrip()) < 38 or not "A" <= letter <= "Z":
                    raise ValueError
                residue = Residue(letter, int(line[5:10]), line[10], abs(int(line[34:38])), bonded)
                chains[line[11].strip()].append(residue)
        except (ValueError, IndexError):
            raise source.error("this is not a line of DSSP's residue table. Run DSSP again.", number) from None
        bonded = letter != "!"
    if not chains:
        raise source.error("DSSP's residue table is empty. Run DSSP on a structure with protein in it.")
    return [chain_of(source, name, residues) for name, residues in chains.items()]


def from_summary(source: Source, summary: Mapping[str, Sequence[str]], letters: Sequence[str]) -> list[Chain]:
    """From the `_dssp_struct_summary` category of an mmCIF file that has no coordinates."""
    chains: dict[str, list[Residue]] = defaultdict(list)
    rows = zip(summary["label_asym_id"], summary["label_seq_id"], letters, summary["accessibility"], strict=True)
    for name, number, letter, area in rows:
        bonded = bool(chains[name]) and chains[name][-1].number == int(number) - 1
        chains[name].append(Residue(letter, int(number), "", float(area or "nan"), bonded))
    return [chain_of(source, name, residues) for name, residues in chains.items()]
