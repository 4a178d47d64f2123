"""Labels the protein chains of a structure with their accessible areas."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import gemmi
import numpy as np

from rsaframe.alphabet import AMINO_ACIDS
from rsaframe.arrays import Floats
from rsaframe.chain import Chain
from rsaframe.errors import require, unknown
from rsaframe.io import dssp
from rsaframe.io.coordinates import Coordinates, read_coordinates
from rsaframe.io.files import Source
from rsaframe.io.residues import Residue, chain_of
from rsaframe.surface import atom_areas

_HEAVY_ATOMS = dict(
    zip(
        AMINO_ACIDS + "BZU",
        [5, 11, 8, 8, 6, 9, 9, 4, 10, 8, 8, 9, 8, 11, 7, 6, 7, 14, 12, 7, 8, 9, 6],
        strict=True,
    )
)
_SIMULATION_NAMES = {"H": "HID HIE HIP HSD HSE HSP", "C": "CYX CYM", "D": "ASH", "E": "GLH", "K": "LYN"}
_LIKE_THE_PARENT = {"MSE": "M"} | {name: k for k, names in _SIMULATION_NAMES.items() for name in names.split()}
_PEPTIDE_BOND, _NEIGHBOURING_CA = 2.5, 4.3  # Å, upper limits
_LEAST_COMPLETE = 0.6
_WIDEST = 3000.0  # Å, more than any virus


@dataclass(frozen=True)
class Labelling:
    """How structures are labelled."""

    context: str = "chain"
    """What can bury a residue: its own `chain`, every protein chain in the `file`, or the first `assembly`."""
    min_confidence: float = 70.0
    """Residues of a predicted model with a lower pLDDT get no label."""
    domains: Path | None = None
    """A CathDomall or SCOP dir.cla file to take domains from."""

    def __post_init__(self) -> None:
        if self.context not in ("chain", "file", "assembly"):
            raise unknown("context", self.context, ("chain", "file", "assembly"))
        require(0 <= self.min_confidence <= 100, f"min_confidence must be 0 to 100, not {self.min_confidence}.")


def read_structure(source: Source, labelling: Labelling = Labelling(), *, labelled: bool = True) -> list[Chain]:
    """The protein chains of the first model. Without `labelled`, only their sequences and numbering."""
    coordinates = read_coordinates(source)
    structure = coordinates.structure
    if not len(structure) and coordinates.block:
        summary = coordinates.block.get_mmcif_category("_dssp_struct_summary.")
        if {"label_asym_id", "label_seq_id", "label_comp_id", "accessibility"} <= summary.keys():
            try:
                return dssp.from_summary(source, summary, [_letter(name) for name in summary["label_comp_id"]])
            except (TypeError, ValueError):
                raise source.error("DSSP's residue table is malformed. Run DSSP again.") from None
    del structure[1:]
    structure.remove_hydrogens()
    structure.remove_alternative_conformations()
    proteins = protein_chains(structure[0]) if len(structure) else {}
    if not proteins:
        raise source.error("there is no protein chain in it. Check that this is the right file.")

    areas = {name: np.full(len(residues), np.nan) for name, residues in proteins.items()}
    if labelled:
        areas = _areas(source, structure, proteins, labelling.context)
        _mask_unconfident(coordinates, proteins, areas, labelling.min_confidence)
    return [_chain(source, structure, name, residues, areas[name]) for name, residues in proteins.items()]


def protein_chains(model: gemmi.Model) -> dict[str, list[gemmi.Residue]]:
    peptides = (gemmi.PolymerType.PeptideL, gemmi.PolymerType.PeptideD)
    polymers = {chain.name: chain.get_polymer() for chain in model}
    return {name: list(p) for name, p in polymers.items() if len(p) and p.check_polymer_type() in peptides}


def _letter(name: str) -> str:
    known = gemmi.find_tabulated_residue(name)
    letter = known.one_letter_code.upper() if known.is_amino_acid() else ""
    return _LIKE_THE_PARENT.get(name) or (letter if letter.isalpha() else "X")


def _is_complete(residue: gemmi.Residue) -> bool:
    """A modified residue never is: the maximum areas do not apply to it."""
    plain = residue.name in _LIKE_THE_PARENT or gemmi.find_tabulated_residue(residue.name).is_standard()
    present = sum(atom.name != "OXT" for atom in residue)
    return plain and present >= _HEAVY_ATOMS.get(_letter(residue.name), 99)


def _areas(
    source: Source, structure: gemmi.Structure, proteins: dict[str, list[gemmi.Residue]], context: str
) -> dict[str, Floats]:
    complete = {name: np.array([_is_complete(r) for r in residues]) for name, residues in proteins.items()}
    # Where most side chains are missing, even the complete residues look more exposed than they are.
    usable = [name for name in proteins if complete[name].mean() >= _LEAST_COMPLETE]
    if not usable:
        raise source.error("most side chains are missing, so areas cannot be computed. Use a full-atom model.")
    areas: dict[str, Floats] = {name: np.full(len(residues), np.nan) for name, residues in proteins.items()}
    for names, others in _neighbourhoods(source, structure, proteins, usable, context):
        own = [residue for name in names for residue in proteins[name]]
        per_residue = _residue_areas(source, own, others)
        for name, part in zip(names, np.split(per_residue, np.cumsum([len(proteins[n]) for n in names])), strict=False):
            areas[name] = np.where(complete[name], part, np.nan)
    return areas


def _neighbourhoods(
    source: Source,
    structure: gemmi.Structure,
    proteins: dict[str, list[gemmi.Residue]],
    usable: list[str],
    context: str,
) -> list[tuple[list[str], list[gemmi.Residue]]]:
    """Groups of chains to measure together, each with the other residues that can bury it."""
    if context == "chain":
        return [([name], []) for name in usable]
    if context == "file":
        return [(usable, [r for name, residues in proteins.items() if name not in usable for r in residues])]
    neighbourhoods, remaining = [], list(usable)
    for assembly in structure.assemblies:
        model = gemmi.make_assembly(assembly, structure[0], gemmi.HowToNameCopiedChain.AddNumber)
        copies = protein_chains(model)
        members = [name for name in remaining if f"{name}1" in copies]
        if members:
            proteins.update({name: copies.pop(f"{name}1") for name in members})  # the assembly may move them
            neighbourhoods.append((members, [residue for residues in copies.values() for residue in residues]))
            remaining = [name for name in remaining if name not in members]
    if remaining:
        raise source.error(f"it defines no assembly with chain {remaining[0]}. Use context=file or context=chain.")
    return neighbourhoods


def _residue_areas(source: Source, own: Sequence[gemmi.Residue], others: Sequence[gemmi.Residue]) -> Floats:
    atoms = [atom for residue in (*own, *others) for atom in residue]
    positions = np.array([atom.pos.tolist() for atom in atoms], np.float32)
    if not np.ptp(positions, axis=0).max() < _WIDEST:
        raise source.error(f"its atoms are not all within {_WIDEST:g} Å of each other. Check the coordinates.")
    owners = np.repeat(np.arange(len(own)), [len(residue) for residue in own])
    areas = atom_areas(positions, [atom.name for atom in atoms], len(owners))
    return np.bincount(owners, areas, len(own))


def _mask_unconfident(
    coordinates: Coordinates, proteins: dict[str, list[gemmi.Residue]], areas: dict[str, Floats], least: float
) -> None:
    """A predicted model keeps pLDDT, from 0 to 100 or to 1, where an experiment has B-factors."""
    values = {name: np.array([sum(a.b_iso for a in r) / max(len(r), 1) for r in rs]) for name, rs in proteins.items()}
    confidence, exposure = np.concatenate(list(values.values())), np.concatenate(list(areas.values()))
    factor = 100 if confidence.max() <= 1 else 1
    info = dict(coordinates.structure.info)
    method = info.get("_exptl.method", "THEORETICAL").upper()
    if not confidence.std() or confidence.max() > 100 or not ("THEORETICAL" in method or "PREDICT" in method):
        return
    declared = any(word in info.get("_struct.title", "").upper() for word in ("ALPHAFOLD", "ESMFOLD")) or (
        coordinates.block is not None and "_ma_qa_metric." in coordinates.block.get_mmcif_category_names()
    )
    # With no header to go by: B-factors rise with exposure and are mostly low, and confidence does the opposite.
    known = ~np.isnan(exposure)
    falls = np.mean((confidence - confidence[known].mean())[known] * exposure[known]) < 0
    # Predictors give a residue one value, or use fractions; refined atoms each have their own B-factor.
    uniform = factor == 100 or all(len({a.b_iso for a in r}) == 1 for rs in proteins.values() for r in rs)
    plausible = factor * np.median(confidence) > (25 if uniform else 60)
    if declared or (falls and plausible):
        for name in areas:
            areas[name][factor * values[name] < least] = np.nan


def _chain(
    source: Source, structure: gemmi.Structure, name: str, residues: list[gemmi.Residue], areas: Floats
) -> Chain:
    entity = structure.get_entity_of(structure[0][name].get_polymer())
    full = "".join(_letter(gemmi.Entity.first_mon(item)) for item in entity.full_sequence) if entity else ""
    found = [
        Residue(
            _letter(residue.name),
            residue.seqid.num or 0,
            residue.seqid.icode,
            area,
            _are_bonded(before, residue),
            residue.label_seq - 1 if residue.label_seq else None,
        )
        for before, residue, area in zip([residues[0], *residues], residues, areas, strict=False)
    ]
    return chain_of(source, name, found, full)


def _are_bonded(first: gemmi.Residue, second: gemmi.Residue) -> bool:
    for one, other, limit in (("C", "N", _PEPTIDE_BOND), ("CA", "CA", _NEIGHBOURING_CA)):
        if (a := first.find_atom(one, "*")) and (b := second.find_atom(other, "*")):
            return a.pos.dist(b.pos) < limit
    return (second.seqid.num or 0) - (first.seqid.num or 0) <= 1
