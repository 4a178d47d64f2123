"""PSI-BLAST with Kim & Park's settings, on a masked copy of the database."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from rsaframe import profiles
from rsaframe.io.fasta import as_record
from rsaframe.io.files import Source
from rsaframe.io.pssm import read_pssm
from rsaframe.parallel import thread_map
from rsaframe.search.masking import masked
from rsaframe.search.programs import E_VALUE, Keep, database_sequences, prepared, require_program, run, stack, workspace


def search(queries: Sequence[str], database: Path, identity: str, iterations: int, keep: Keep) -> None:
    for program in ("psiblast", "makeblastdb"):
        require_program(program, "ncbi-blast+", "blast")

    def build(folder: Path) -> None:
        sequences = database_sequences(database)
        with (folder / "db.fa").open("w") as file:
            while batch := list(islice(sequences, 500)):
                file.writelines(as_record("s", sequence) for sequence in masked(batch))
        run(folder, "makeblastdb", "-in", "db.fa", "-dbtype", "prot", "-out", "db")
        (folder / "db.fa").unlink()

    folder = prepared(f"blast-{identity}", build)

    def one(query: str) -> None:
        """One query to a process: given several, PSI-BLAST keeps only the last profile."""
        with workspace(folder, [query]) as work:
            report = "" if not query.strip("X") else run(
                work, "psiblast", "-query", "query.fa", "-db", "target/db", "-num_iterations", iterations,
                "-evalue", E_VALUE, "-inclusion_ethresh", E_VALUE, "-outfmt", "7 qstart qseq sseq",
                "-out_ascii_pssm", "pssm", "-save_pssm_after_last_round",
            )  # fmt: skip
            rows = [line.split("\t") for line in report.rpartition("# Iteration:")[2].splitlines()]
            alignment = stack(query, ((row[0], row[1], row[2]) for row in rows if len(row) == 3))
            found = (work / "pssm").exists()
            profile = read_pssm(Source(str(work / "pssm")))[1] if found else profiles.from_sequence(query)
        keep(query, {"profile": profile, "alignment": profiles.thinned(alignment)})

    thread_map(one, queries)
