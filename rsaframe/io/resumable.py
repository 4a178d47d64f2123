"""An output file that is written in steps, survives a kill, and takes its name only when complete."""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from filelock import FileLock, Timeout

from rsaframe.errors import InputError
from rsaframe.io.files import atomic, is_stream, writing

log = logging.getLogger(__name__)


@dataclass
class Output:
    file: IO[bytes]
    done: int = 0
    """How many records it already holds."""
    checkpoint: Path | None = None
    job: str = ""

    def append(self, text: str, records: int) -> None:
        self.file.write(text.encode())
        self.file.flush()
        self.done += records
        if self.checkpoint:
            os.fsync(self.file.fileno())
            with atomic(self.checkpoint) as path:
                path.write_text(json.dumps([self.job, self.done, self.file.tell()]))


@contextmanager
def resumable(target: Path, job: str) -> Iterator[Output]:
    """Continues where an interrupted run left off, if it had the same `job`: a hash of its input and settings."""
    if is_stream(target):
        with writing(target), target.open("ab") as stream:
            yield Output(stream)
        return
    named, target = target, target.resolve()
    partial, checkpoint, lock = (target.with_name(f".{target.name}.{kind}") for kind in ("partial", "progress", "lock"))
    try:
        held = FileLock(lock).acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another run is writing {target}. Wait for it, or choose another output.") from None
    done = size = 0
    with suppress(OSError, ValueError, TypeError):
        last_job, records, written = json.loads(checkpoint.read_text())
        if last_job == job and partial.stat().st_size >= written:
            done, size = records, written
        elif last_job != job:
            log.info(f"An unfinished {named} was from other input or settings, so this run starts afresh.")
    with held:
        if not done:
            checkpoint.unlink(missing_ok=True)
        try:
            with writing(named, partial), partial.open("ab") as file:
                file.truncate(size)
                file.seek(size)
                yield Output(file, done, checkpoint, job)
            partial.replace(target)
            checkpoint.unlink(missing_ok=True)
        finally:
            if checkpoint.exists():
                log.info(f"The work so far is kept beside {named}. The same command continues from there.")
            else:
                partial.unlink(missing_ok=True)
            lock.unlink(missing_ok=True)
