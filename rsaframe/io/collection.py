"""Reads chains from a file or a folder, whatever the mix of formats."""

import multiprocessing
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from rsaframe.chain import Chain, with_distinct_ids
from rsaframe.errors import InputError, require
from rsaframe.io import coordinates, cuff_barton, dssp
from rsaframe.io.domain_lists import read_domain_list, with_domains
from rsaframe.io.files import Source, files_under, sources
from rsaframe.io.profile_files import ProfileFiles
from rsaframe.io.structure import Labelling, read_structure
from rsaframe.io.table import read_table
from rsaframe.parallel import cores
from rsaframe.progress import progress
from rsaframe.stages import Loaded

TABLES = (".tsv", ".csv", ".tab")
_STRUCTURES = (*coordinates.SUFFIXES, ".dssp", *cuff_barton.SUFFIXES)


def read_collection(
    path: Path, labelling: Labelling, profiles: Path | None = None, *, with_profiles: bool = True
) -> Loaded:
    """In a folder, a chain table wins over structures; profiles beside either are matched by id."""
    found = list(sources(files_under(path)))
    if len(found) == 1 and found[0].suffix not in _STRUCTURES and not path.is_dir():
        tables = found
    else:
        tables = [source for source in found if source.suffix in TABLES and _is_chain_table(source)]
    structures = [source for source in found if source.suffix in _STRUCTURES]
    chains, left_out = [chain for table in tables for chain in read_table(table)], []
    if not tables:
        require(structures, f"{path} holds no chain table, structure or DSSP file. Check the path.")
        for result in _read_all(structures, labelling):
            if isinstance(result, InputError):
                left_out.append(str(result))
            else:
                chains += result

    listed = Source(str(labelling.domains))
    domains = read_domain_list(listed) if labelling.domains else {}
    files = ProfileFiles(sources(files_under(profiles)) if profiles else found if with_profiles else ())
    attached = []
    with progress("Profiles", len(chains), " chains") as bar:
        for chain in chains:
            try:
                attached.append(files.attach(with_domains(chain, domains, listed)))
            except InputError as error:
                left_out.append(str(error))
            bar.update()
    if not attached:
        raise InputError(left_out[0] + (f" ({len(left_out) - 1} more failed.)" if len(left_out) > 1 else ""))
    return Loaded(list(with_distinct_ids(attached)), left_out)


def _is_chain_table(source: Source) -> bool:
    """Folders also hold notes and results in tables of other kinds."""
    try:
        return any("sequence" in line.lower() for _, line in zip(range(20), source.lines(), strict=False))
    except InputError:
        return True  # so that reading it reports the cause


def _read_all(files: list[Source], labelling: Labelling) -> Iterator[list[Chain] | InputError]:
    read = partial(_read, labelling=labelling)
    with progress("Reading", len(files), " files") as bar:
        yield read(files[0])  # first, so that the workers inherit its imports
        # Areas are computed under the GIL. Only a fork starts fast enough, and needs no __main__ guard.
        if len(files) < 16 or cores() == 1 or sys.platform != "linux" or multiprocessing.current_process().daemon:
            yield from (read(file) for file in files[1:] if bar.update() or True)
            return
        with multiprocessing.get_context("fork").Pool(cores(), _ignore_signals) as pool:
            yield from (result for result in pool.imap(read, files[1:], 4) if bar.update() or True)


def _ignore_signals() -> None:
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _read(source: Source, labelling: Labelling) -> list[Chain] | InputError:
    try:
        if source.suffix in cuff_barton.SUFFIXES:
            return [cuff_barton.read_cuff_barton(source)]
        if source.suffix == ".dssp" and not next(source.lines(), "").startswith("data_"):
            return dssp.read_classic(source)
        return read_structure(source, labelling)
    except InputError as error:
        return error
