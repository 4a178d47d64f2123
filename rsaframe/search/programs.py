"""What the search programs share: running them, keeping their databases, and stacking their hits."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from filelock import FileLock

from rsaframe.alphabet import GAP, codes
from rsaframe.arrays import Ints
from rsaframe.cache import Cache, Entry, digest
from rsaframe.errors import InputError, require
from rsaframe.io.fasta import as_record, clean_sequence, records
from rsaframe.io.files import Source, temporary_folder, writing

E_VALUE = "0.001"
Keep = Callable[[str, Entry], None]


def require_program(name: str, debian: str, brew: str) -> None:
    require(
        shutil.which(name),
        f"{name} is not installed. Run: sudo apt install {debian} (or: brew install {brew})",
    )


def run(folder: Path, *command: object) -> str:
    """Run with `folder` as the working folder, since BLAST and MMseqs2 both mishandle spaces in paths."""
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode in (-2, 130):
        raise KeyboardInterrupt
    if done.returncode:
        said = " ".join((done.stderr.strip() or done.stdout.strip()).splitlines()[-2:])
        raise InputError(f"{words[0]} failed ({said}). Check the database, and the free memory and disk space.")
    return done.stdout


def prepared(name: str, build: Callable[[Path], None]) -> Path:
    """A folder in the cache that `build` has filled: once, and again if any of its files has changed since.

    The programs do not notice every kind of damage. With a cut-off database PSI-BLAST just finds nothing.
    """
    folder = Cache("databases").folder / name
    seal, partial = folder.with_suffix(".seal"), folder.with_suffix(".partial")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            with suppress(OSError):
                if (sealed := set(seal.read_bytes().split())) and sealed <= _stamps(folder):
                    return folder
            for stale in (folder, partial):
                shutil.rmtree(stale, ignore_errors=True)
            partial.mkdir()
            try:
                build(partial)
                partial.rename(folder)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
            seal.write_bytes(b"\n".join(_stamps(folder)))
    except OSError as error:
        raise InputError(
            f"{folder.parent}: cannot prepare the database there ({error.strerror}). "
            "Make room, or set RSAFRAME_CACHE to another folder."
        ) from None
    return folder


def _stamps(folder: Path) -> set[bytes]:
    return {digest(path.name, path.lstat().st_size, path.lstat().st_mtime_ns).encode() for path in folder.iterdir()}


@contextmanager
def workspace(database: Path, queries: Iterable[str]) -> Iterator[Path]:
    """A temporary folder with the queries, named by number, in query.fa, and the prepared `database` as target/."""
    with writing(temporary_folder()), tempfile.TemporaryDirectory() as name:
        Path(name, "target").symlink_to(database.resolve())
        Path(name, "query.fa").write_text("".join(as_record(str(k), query) for k, query in enumerate(queries)))
        yield Path(name)


def database_sequences(database: Path) -> Iterator[str]:
    """Less strict than for a query: odd letters become X, and only the first record must look like protein."""
    source = Source(str(database))
    for k, (header, text, line) in enumerate(records(source)):
        letters = (
            "".join(text.split()).upper().rstrip("*").encode("ascii", "replace").translate(_AS_LETTERS, b"-.0123456789")
        )
        if not k:
            clean_sequence(letters[:1000].decode(), f"{database}, line {line}: {header[:40]}")
        if letters:
            yield letters.decode()


_AS_LETTERS = bytes(k if chr(k) in "ACDEFGHIKLMNPQRSTVWY" else ord("X") for k in range(256))


def stack(query: str, hits: Iterable[tuple[str, str, str]]) -> Ints:
    """An alignment on the query's columns, from each hit's first query position and its two aligned strings."""
    rows = {codes(query).tobytes(): None}
    for first, ours, theirs in hits:
        matched = codes(theirs.upper())[codes(ours) != GAP]
        row = np.full(len(query), GAP, np.uint8)
        row[int(first) - 1 : int(first) - 1 + len(matched)] = matched
        rows[row.tobytes()] = None
    return np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), -1)
