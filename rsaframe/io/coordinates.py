"""PDB, mmCIF and BinaryCIF files, read by gemmi."""

import io
from dataclasses import dataclass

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
            content = source.read_bytes().removeprefix(b"\xef\xbb\xbf")
            if source.suffix in (".cif", ".mmcif", ".dssp"):
                block = gemmi.cif.read_string(content)[0]
        structure = gemmi.read_pdb_string(content) if block is None else gemmi.make_structure_from_block(block)
        structure.merge_chain_parts()
        structure.setup_entities()
        structure.assign_label_seq_id(False)
    except InputError:
        raise
    except Exception as error:  # gemmi, biotite and msgpack each raise several kinds
        cause = " ".join(str(error).split())[:120]
        raise source.error(f"this is not a readable structure ({cause}). Download or export it again.") from None
    return Coordinates(structure, block)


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
