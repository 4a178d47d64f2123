"""A copy of a structure with the prediction in its B-factor column."""

from collections.abc import Sequence
from pathlib import Path

from rsaframe.errors import InputError
from rsaframe.io.coordinates import read_coordinates
from rsaframe.io.files import Source, atomic
from rsaframe.report.tracks import Result


def write_painted(path: Path, kind: str, source: Source, results: Sequence[Result]) -> None:
    """Each protein atom gets 100 times the last track (RSA, or a probability), or its domain's number; others 0."""
    structure = read_coordinates(source).structure
    values: dict[tuple[str, str], float] = {}
    for result in results:
        painted = (100 * list(result.tracks.values())[-1]).tolist()
        for k, domain in enumerate(result.prediction.domains or (), 1):
            for first, last in domain:
                painted[first - 1 : last] = [k] * (last - first + 1)
        name = result.chain.id.removeprefix(source.stem).removeprefix("_")
        values |= {(name, number): value for number, value in zip(result.chain.numbers or (), painted, strict=True)}
    for model in structure:
        for site in model.all():
            number = f"{site.residue.seqid.num}{site.residue.seqid.icode.strip()}"
            in_polymer = site.residue.entity_type.name == "Polymer"
            site.atom.b_iso = values.get((site.chain.name, number), 0) if in_polymer else 0
            site.atom.aniso = type(site.atom.aniso)(0, 0, 0, 0, 0, 0)  # these would contradict the new value
    try:
        text = structure.make_pdb_string() if kind == "pdb" else structure.make_mmcif_document().as_string()
    except RuntimeError as error:
        raise InputError(f"{path}: the structure does not fit this format ({error}). Write a .cif file.") from None
    with atomic(path) as temporary:
        temporary.write_text(text)
