"""The command line: picks the verb, and turns what goes wrong into one line and an exit status."""

import logging
import os
import signal
import sys
from importlib import import_module
from importlib.metadata import version

from rsaframe.errors import InputError, unknown
from rsaframe.registry import registry

VERBS = ("evaluate", "train", "predict", "label", "score", "compare", "plugins", "ui")
LEFT_OUT = 3  # the exit status when the work is done but some files could not be used

log = logging.getLogger("rsaframe")


def main() -> None:
    show_messages()
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status = _dispatch(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        log.error("Interrupted.")
        os._exit(130)  # LIBSVM may still be running on a thread, with buffers that a normal exit would free
    except BrokenPipeError:
        os._exit(141)
    except (InputError, OSError, MemoryError) as error:
        if os.environ.get("RSAFRAME_TRACEBACK"):
            raise
        log.error(" ".join(["Error:", _explained(error), *getattr(error, "__notes__", ())]))
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # what is still buffered may be what could not be written
        status = 1  # a normal exit, which also ends a launcher's idle workers
    sys.exit(status)


def show_messages() -> None:
    """Also called in each job, which may run in another process."""
    if not log.handlers:
        log.addHandler(logging.StreamHandler())
        log.setLevel(logging.INFO)
        log.propagate = False


def _dispatch(arguments: list[str]) -> int:
    if arguments == ["--version"]:
        print(f"rsaframe {version('rsaframe')}")
        return 0
    for problem in registry().problems:
        log.warning(f"Warning: {problem}")
    verb = None
    if arguments and "=" not in arguments[0] and not arguments[0].startswith(("-", "~")):
        verb, *arguments = arguments
        if verb not in (*VERBS, "help"):
            raise unknown("command", verb, VERBS)
    if verb == "help" or {"-h", "--help"} & set(arguments):
        from rsaframe.cli.help import help_text

        print(help_text(None if verb == "help" else verb, arguments))
        return 0
    return int(import_module(f"rsaframe.cli.{verb or 'evaluate'}").run(arguments))


def _explained(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "Out of memory. Lower svm.memory, use fewer chains, or choose a smaller model."
    if isinstance(error, OSError):
        return f"{error.filename or 'Writing failed'}: {error.strerror}. Check the free space and the permissions."
    return " ".join(str(error).splitlines())
