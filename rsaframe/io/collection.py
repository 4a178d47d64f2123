"""Reads chains from a file or a folder, whatever the mix of formats."""

import logging
import multiprocessing
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from rsaframe.chain import Chain, with_distinct_ids
from rsaframe.errors import InputError, first_of, reported, require
from rsaframe.io import coordinates, cuff_barton, dssp
from rsaframe.io.domain_lists import read_domain_list, with_domains
from rsaframe.io.files import Source, files_under, sources
from rsaframe.io.profile_files import ProfileFiles
from rsaframe.io.structure import Labelling, read_structure
from rsaframe.io.table import is_chain_table, read_table
from rsaframe.parallel import cores
from rsaframe.progress import progress
from rsaframe.stages import Loaded

log = logging.getLogger(__name__)
_STRUCTURES = (*coordinates.SUFFIXES, ".dssp", *cuff_barton.SUFFIXES)


def read_collection(path: Path, labelling: Labelling, profiles: Path | None = None) -> Loaded:
    """The chains under `path`, with the profiles beside them or under `profiles`, matched by id."""
    found, left_out = _sources(path)
    chains, unread = _chains(path, found, labelling, tables_win=True)
    files, attached = ProfileFiles(sources(files_under(profiles)) if profiles else found), []
    with progress("Profiles", len(chains), " chains") as bar:
        for chain in chains:
            with reported(left_out.append):
                attached.append(files.attach(chain))
            bar.update()
    loaded = _loaded(attached, unread + left_out)
    if profiles and not set(attached) - set(chains):
        raise InputError(f"{profiles} has no profile of any chain. Name each file by its id, as in {chains[0].id}.a3m.")
    return loaded


def read_labels(path: Path, labelling: Labelling) -> Loaded:
    """The chains alone. Structures win over tables, which may be an earlier output."""
    found, left_out = _sources(path)
    chains, unread = _chains(path, found, labelling, tables_win=False)
    return _loaded(chains, left_out + unread)


def _loaded(chains: list[Chain], left_out: list[str]) -> Loaded:
    if not chains:
        raise InputError(first_of(left_out))
    return Loaded(list(with_distinct_ids(chains)), left_out)


def _sources(path: Path) -> tuple[list[Source], list[str]]:
    found, left_out = list[Source](), list[str]()
    for file in files_under(path):
        with reported(left_out.append):
            found += list(sources([file]))
    require(found or not left_out, "".join(left_out[:1]))
    return found, left_out


def _chains(
    path: Path, found: list[Source], labelling: Labelling, *, tables_win: bool
) -> tuple[list[Chain], list[str]]:
    structures = [source for source in found if source.suffix in _STRUCTURES]
    if len(found) == 1 and not structures and not path.is_dir():
        tables = found
    else:
        tables = [source for source in found if is_chain_table(source)] if tables_win or not structures else []
    chains = [chain for table in tables for chain in read_table(table)]
    if structures and not any(c.asa is not None or c.domains or c.columns.get("exposed") for c in chains):
        chains = []  # only a list of sequences
    elif structures:
        log.info(
            f"The chains come from {tables[0].name}; the {len(structures)} structure files beside it are not read."
        )
    require(chains or structures, f"{path} holds no chain table, structure or DSSP file. Check the path.")

    left_out = []
    for result in () if chains else _read_all(structures, labelling):
        if isinstance(result, InputError):
            left_out.append(str(result))
        else:
            chains += result
    if labelling.domains:
        domains = read_domain_list(listed := Source(str(labelling.domains)))
        listable, chains = chains, []
        for chain in listable:
            with reported(left_out.append):
                chains.append(with_domains(chain, domains, listed))
    return chains, left_out


def _read_all(files: list[Source], labelling: Labelling) -> Iterator[list[Chain] | InputError]:
    read = partial(_read, labelling=labelling)
    with progress("Reading", len(files), " files") as bar, ExitStack() as stack:
        yield read(files[0])  # first, so that the workers inherit its imports
        bar.update()
        rest: Iterator[list[Chain] | InputError] = map(read, files[1:])
        # Areas are computed under the GIL. Only a fork starts fast enough, and needs no __main__ guard.
        can_fork = sys.platform == "linux" and not multiprocessing.current_process().daemon
        if can_fork and len(files) >= 16 and cores() > 1:
            pool = stack.enter_context(multiprocessing.get_context("fork").Pool(cores(), _ignore_signals))
            rest = pool.imap(read, map(Source.portable, files[1:]), 4)
        for result in rest:
            yield result
            bar.update()


def _ignore_signals() -> None:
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
