"""Reading users' files and writing ours, safely."""

import gzip
import hashlib
import io
import os
import re
import sys
import tarfile
import tempfile
import uuid
import weakref
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import IO, Any, AnyStr, TextIO

from charset_normalizer import from_bytes

from rsaframe.errors import InputError, require

MAX_BYTES = 1_000_000_000  # of one file that is read whole, after unpacking
MAX_ARCHIVE_BYTES = 50_000_000_000
_SAMPLE = 2**20
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
ARCHIVES = (".tar", ".tar.gz", ".tgz")


@dataclass(frozen=True)
class Source:
    """A file on disk, stdin (`-`), or a member of an archive. Any of them may be gzipped."""

    name: str
    content: bytes | Callable[[], bytes] | None = None

    @property
    def stem(self) -> str:
        return self._plain_name.stem

    @property
    def suffix(self) -> str:
        """In lower case, ignoring `.gz`."""
        return self._plain_name.suffix.lower()

    @property
    def _plain_name(self) -> Path:
        path = Path(self.name)
        return path.with_suffix("") if path.suffix.lower() == ".gz" else path

    def portable(self) -> "Source":
        """A copy that can be sent to another process."""
        return Source(self.name, self.content()) if callable(self.content) else self

    def error(self, cause: str, line: int | None = None) -> InputError:
        return InputError(f"{self.name}{f', line {line}' if line else ''}: {cause}")

    def read_bytes(self) -> bytes:
        with self._open() as stream:
            return self._whole(stream)

    def read_text(self) -> str:
        with self._text() as text:
            return self._whole(text)

    def lines(self) -> Iterator[str]:
        """Lines of text, streamed."""
        with self._text() as text:
            while line := text.readline(MAX_BYTES // 10):
                if len(line) == MAX_BYTES // 10:
                    raise self.error("a line is over 100 MB long. Check that this is the right file.")
                yield line

    def _whole(self, stream: IO[AnyStr]) -> AnyStr:
        content = stream.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise self.error(f"it unpacks to more than the limit of {MAX_BYTES // 10**6:,} MB. Split it.")
        return content

    @contextmanager
    def _text(self) -> Iterator[TextIO]:
        """The start of the file decides its encoding. A stray byte further on, in some remark, must not stop a run."""
        with self._open() as stream:
            start = stream.peek(_SAMPLE)[:_SAMPLE]
            if len(start) == _SAMPLE:  # it may end within a character
                start = start.rstrip(bytes(range(128, 256)))
            match = from_bytes(start, threshold=10, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
            if match is None:
                raise self.error("this is not text, or mixes encodings. Save it as plain text in UTF-8.")
            yield io.TextIOWrapper(stream, match.encoding, "replace")

    @contextmanager
    def _open(self) -> Iterator["io.BufferedReader[Any]"]:
        try:
            with ExitStack() as stack:
                raw: IO[bytes]
                if self.content is not None:
                    raw = io.BytesIO(self.content() if callable(self.content) else self.content)
                else:
                    raw = sys.stdin.buffer if self.name == "-" else stack.enter_context(Path(self.name).open("rb"))
                stream = io.BufferedReader(raw, _SAMPLE)  # type: ignore[type-var]
                packed = stream.peek(2)[:2] == b"\x1f\x8b"
                yield io.BufferedReader(stack.enter_context(gzip.open(stream)), _SAMPLE) if packed else stream
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise self.error(f"the gzip data is damaged or cut short ({error}). Copy it again.") from None
        except OSError as error:
            raise self.error(f"cannot read it ({error.strerror}). Check the path.") from None


def as_path(typed: str | PathLike[str]) -> Path:
    """With `~` expanded. `Path.expanduser` would raise on a file called ~draft."""
    return Path(os.path.expanduser(typed))  # noqa: PTH111


def files_under(path: Path) -> list[Path]:
    """The file itself, or the files in a folder and its subfolders, hidden ones apart."""
    require(path.exists(), f"{path}: there is no such file or folder. Check the path.")
    if not path.is_dir():
        return [path]
    found, visited = [], {path.resolve()}
    for folder, folders, names in os.walk(path, followlinks=True):
        targets = {Path(folder, name).resolve(): name for name in sorted(folders) if not name.startswith(".")}
        folders[:] = [name for target, name in targets.items() if target not in visited]
        visited |= targets.keys()
        found += [Path(folder, name) for name in names if not name.startswith(".")]
    return sorted(found)


def is_collection(path: Path) -> bool:
    """A folder or an archive, where files of other kinds may lie between those that are wanted."""
    return path.is_dir() or path.name.lower().endswith(ARCHIVES)


def sources(files: list[Path]) -> Iterator[Source]:
    """Each file, and the members of tar archives. A member's name never becomes a path."""
    for file in files:
        if not file.name.lower().endswith(ARCHIVES):
            yield Source(str(file))
            continue
        try:
            spool = _Spool()
            with tarfile.open(file) as archive:
                for member in archive:
                    require(
                        member.size <= MAX_BYTES and member.offset_data <= MAX_ARCHIVE_BYTES,
                        f"{file}: at {member.name} it unpacks to more than the limit. Split it.",
                    )
                    stream = archive.extractfile(member) if member.isfile() else None
                    if stream and not PurePosixPath(member.name).name.startswith("."):
                        yield Source(f"{file}/{member.name}", spool.keep(stream.read()))
        except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile):
            raise InputError(f"{file}: the archive is damaged or cut short. Copy it again.") from None


class _Spool:
    """Holds an archive's members in one temporary file, so that a large archive does not fill the memory."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115  (closed with the last member)
        weakref.finalize(self, self._file.close)

    def keep(self, content: bytes) -> Callable[[], bytes]:
        with writing(temporary_folder()):
            start = self._file.seek(0, os.SEEK_END)
            self._file.write(content)
            self._file.flush()
        return partial(self._read, start, len(content))

    def _read(self, start: int, size: int) -> bytes:
        self._file.seek(start)
        return self._file.read(size)


def temporary_folder() -> str:
    """As a message names it."""
    return f"{tempfile.gettempdir()} (the temporary folder, set by TMPDIR)"


def is_stream(path: Path) -> bool:
    """A device or a pipe, which is written to and never replaced."""
    named = str(path).startswith(("/dev/std", "/dev/fd/"))
    return named or (path.exists() and not path.is_file() and not path.is_dir())


@contextmanager
def writing(place: object, stand_in: Path | None = None) -> Iterator[None]:
    """The system does not say which file filled the disk. This names `place` for it, and for a temporary file."""
    try:
        yield
    except OSError as error:
        if error.errno and (error.filename is None or str(error.filename) == str(stand_in)):
            error.filename = str(place)
        raise


@contextmanager
def atomic(path: str | PathLike[str]) -> Iterator[Path]:
    """A temporary path that replaces `path` only if the block succeeds."""
    target = as_path(path)
    if is_stream(target):
        with writing(path):
            yield target
        return
    target = target.resolve()
    check_writable(target)
    temporary = target.with_name(f".{uuid.uuid4().hex[:12]}.{target.name[-100:]}")
    try:
        with writing(path, temporary):
            yield temporary
            temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def check_writable(target: Path) -> None:
    """Fail now, and not after the work, if `target` cannot be written."""
    require(not target.is_dir(), f"{target} is a folder. Give the name of a file.")
    if is_stream(target):
        return
    probe = target.with_name(f".{uuid.uuid4().hex[:12]}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise InputError(f"{target}: cannot write there ({error.strerror}). Choose another place.") from None


def check_plain_text(target: Path | None) -> None:
    """Text under such a name would be taken for a damaged file."""
    if target and target.suffix.lower() in (".gz", ".bz2", ".xz", ".zip", ".xlsx", ".xls", ".ods", ".parquet"):
        raise InputError(f"{target}: the output is plain text, not {target.suffix}. End its name in .tsv or .csv.")


def check_not_input(output: Path, inputs: Iterable[object]) -> None:
    for given in inputs:
        same = isinstance(given, str | Path) and Path(given).is_file() and output.is_file() and output.samefile(given)
        require(not same, f"{output} is also an input, and would be overwritten. Choose another output.")


def open_text(path: Path) -> TextIO:
    """For writing; gzipped if the name says so."""
    return gzip.open(path, "wt", encoding="utf-8") if path.suffix == ".gz" else path.open("a", encoding="utf-8")


def file_name(text: str) -> str:
    """The text itself if that is a safe name; else a safe likeness, with a hash to keep names apart."""
    safe = re.sub(r"^[^A-Za-z0-9]|[^A-Za-z0-9_.=,\-]", "_", text)[:150]
    return safe if safe == text else f"{safe}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"
