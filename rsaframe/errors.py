"""The one error that users see, and the wording that its callers share."""

import difflib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager


class InputError(ValueError):
    """Something that the user can fix. The message gives the place, the cause and the remedy."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise InputError(message)


OnFault = Callable[[str], object] | None
"""Is told why an item cannot be used, so that the work can go on without it. With None, the error is raised."""


@contextmanager
def reported(on_fault: OnFault) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if on_fault is None:
            raise
        on_fault(str(error))


def first_of(faults: Sequence[str]) -> str:
    return faults[0] + (f" ({len(faults) - 1:,} more failed.)" if len(faults) > 1 else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def unknown(kind: str, name: str, valid: Iterable[str]) -> InputError:
    """An error for a misspelt name, with the nearest valid ones."""
    names = sorted(valid)
    if nearest := difflib.get_close_matches(name, names, n=3, cutoff=0.6):
        return InputError(f"Unknown {kind} '{name}'. Did you mean {' or '.join(nearest)}?")
    return InputError(f"Unknown {kind} '{name}'. Choose from: {', '.join(names) or '(none)'}.")


class PluginError(InputError):
    """A plugin raised, or broke its contract. The message names its package."""
