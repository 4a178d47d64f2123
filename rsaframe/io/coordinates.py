"""PDB, mmCIF and BinaryCIF files, read by gemmi."""

import io
import re
import string
from dataclasses import dataclass
from itertools import accumulate, pairwise

import gemmi

from rsaframe.errors import InputError
from rsaframe.io.files import Source

SUFFIXES = (".pdb", ".ent", ".pdb1", ".cif", ".mmcif", ".bcif")


@dataclass(frozen=True)
class Coordinates:
    structure: gemmi.Structure
    block: gemmi.cif.Block | None
    """The mmCIF data, if that was the format."""


def read_coordinates(source: Source) -> Coordinates:
    try:
        block = None
        if source.suffix == ".bcif":
            block = _binary_block(source.read_bytes())
        else:
            content = source.read_text().lstrip("\ufeff").encode("ascii", "replace")
            if source.suffix in (".cif", ".mmcif", ".dssp"):
                block = gemmi.cif.read_string(content)[0]
        structure = (
            gemmi.read_pdb_string(_with_named_chains(content))
            if block is None
            else gemmi.make_structure_from_block(block)
        )
        structure.merge_chain_parts()
        structure.setup_entities()
        structure.assign_label_seq_id(False)
    except InputError:
        raise
    except Exception as error:  # gemmi, biotite and msgpack each raise several kinds
        cause = " ".join(str(error).split())[:120]
        raise source.error(f"this is not a readable structure ({cause}). Download or export it again.") from None
    return Coordinates(structure, block)


def _with_named_chains(content: bytes) -> bytes:
    """Simulation programs leave the chain blank and start the numbers again. Each such run gets a letter."""
    if re.search(rb"(?m)^(ATOM  |HETATM).{15}\S", content):
        return content
    lines = content.splitlines(keepends=True)
    first_model = next((k for k, line in enumerate(lines) if line.startswith(b"ENDMDL")), len(lines))
    atoms = [k for k in range(first_model) if lines[k].startswith((b"ATOM", b"HETATM"))]
    numbers = [int(lines[k][22:26]) for k in atoms]
    runs = list(accumulate((later < earlier for earlier, later in pairwise(numbers)), initial=0))
    if not atoms or not runs[-1]:
        return content
    for k, run in zip(atoms, runs, strict=True):
        name = f"{string.ascii_uppercase[run // 26 % 26] if run >= 26 else ' '}{string.ascii_uppercase[run % 26]}"
        lines[k] = lines[k][:20] + name.encode() + lines[k][22:]
    return b"".join(lines[:first_model])


def _binary_block(content: bytes) -> gemmi.cif.Block:
    from biotite.structure.io.pdbx import BinaryCIFFile

    block = gemmi.cif.Block("structure")
    for name, category in BinaryCIFFile.read(io.BytesIO(content)).block.items():
        columns = {key: column.as_array(str).tolist() for key, column in category.items()}
        quoted = {
            key: [v if v in (".", "?") else gemmi.cif.quote(v) for v in values] for key, values in columns.items()
        }
        block.set_mmcif_category(f"_{name}.", quoted, raw=True)
    return block
