"""`rsaframe label input=structures/ [output=chains.tsv]`: a chain table from structure or DSSP files."""

import logging
import sys
from dataclasses import dataclass
from pathlib import Path

from rsaframe.cli import LEFT_OUT
from rsaframe.cli.overrides import parse, values_of
from rsaframe.errors import counted
from rsaframe.io.collection import read_labels
from rsaframe.io.fasta import SUFFIXES as FASTA
from rsaframe.io.fasta import as_record
from rsaframe.io.files import Source, atomic, check_not_input, check_plain_text, check_writable, open_text
from rsaframe.io.structure import Labelling
from rsaframe.io.table import write_table
from rsaframe.options import build

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Options(Labelling):
    input: Path
    output: Path | None = None


def run(arguments: list[str]) -> int:
    options = build(Options, "", values_of(parse(arguments, ("input", "domains"))))
    if options.output:
        check_plain_text(Path(str(options.output).removesuffix(".gz")))
        check_writable(options.output)
        check_not_input(options.output, [options.input, options.domains])
    chains, left_out = read_labels(options.input, options)
    for message in left_out:
        log.warning(f"Left out {message}")
    if options.output:
        with atomic(options.output) as path, open_text(path) as file:
            if (suffix := Source(options.output.name).suffix) in FASTA:
                file.writelines(as_record(chain.id, chain.sequence) for chain in chains)
            else:
                write_table(file, chains, "," if suffix == ".csv" else "\t")
    else:
        write_table(sys.stdout, chains)
    bare = sum(chain.asa is None and chain.domains is None and "exposed" not in chain.columns for chain in chains)
    remarks = [f"Wrote {counted(len(chains), 'chain')}"]
    remarks += [f"{bare} of them hold no labels"] * bool(bare)
    remarks += [f"{counted(len(left_out), 'file')} left out"] * bool(left_out)
    log.info("; ".join(remarks) + ".")
    return LEFT_OUT if left_out else 0
