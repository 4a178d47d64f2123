"""MMseqs2's iterative profile search."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from rsaframe import profiles
from rsaframe.io.fasta import as_record
from rsaframe.parallel import cores
from rsaframe.search.programs import E_VALUE, Keep, database_sequences, prepared, require_program, run, stack, workspace

BATCH = 1000  # each batch loads the database again, and an interruption loses one batch
INDEXED_FROM = 20_000_000  # bytes; even the smallest index takes nearly a gigabyte
SENSITIVITY = 5.7
SHORTEST = 15  # shorter queries cannot reach the E-value, and a batch of them makes MMseqs2 fail


def search(queries: Sequence[str], database: Path, identity: str, iterations: int, keep: Keep) -> None:
    require_program("mmseqs", "mmseqs2", "mmseqs2")

    def build(folder: Path) -> None:
        with (folder / "db.fa").open("w") as file:
            file.writelines(as_record(str(k), sequence) for k, sequence in enumerate(database_sequences(database)))
        run(folder, "mmseqs", "createdb", "db.fa", "db", "--dbtype", 1)
        if (folder / "db.fa").stat().st_size > INDEXED_FROM:  # or else every iteration builds it again
            run(folder, "mmseqs", "createindex", "db", "tmp", "--remove-tmp-files", 1, "--threads", cores())
        (folder / "db.fa").unlink()

    folder = prepared(f"mmseqs-{identity}", build)
    for start in range(0, len(queries), BATCH):
        batch = queries[start : start + BATCH]
        hits = _hits(folder, [query for query in batch if len(query.replace("X", "")) >= SHORTEST], iterations)
        for query in batch:
            alignment = stack(query, hits.get(query, ()))
            keep(query, {"profile": profiles.from_alignment(alignment), "alignment": profiles.thinned(alignment)})


def _hits(folder: Path, queries: Sequence[str], iterations: int) -> dict[str, list[tuple[str, str, str]]]:
    hits = defaultdict(list)
    if not queries:
        return {}
    with workspace(folder, queries) as work:
        threads = ("--threads", cores())
        run(work, "mmseqs", "createdb", "query.fa", "query", "--dbtype", 1)
        options = ("--num-iterations", iterations, "-e", E_VALUE, "--e-profile", E_VALUE, "-s", SENSITIVITY, "-a")
        run(work, "mmseqs", "search", "query", "target/db", "result", "tmp", *options, *threads)
        columns = ("--format-output", "query,qstart,qaln,taln")
        run(work, "mmseqs", "convertalis", "query", "target/db", "result", "hits", *columns, *threads)
        with (work / "hits").open() as file:
            for index, first, ours, theirs in map(str.split, file):
                hits[queries[int(index)]].append((first, ours, theirs))
    return hits
