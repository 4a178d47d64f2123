"""`rsaframe ui [port=5000]`: MLflow's pages for the store that runs log to."""

import logging
import os
from dataclasses import dataclass

from rsaframe.cli.overrides import parse, split_off, values_of
from rsaframe.options import build
from rsaframe.tracking import Tracking, ui_command

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    port: int = 5000


def run(arguments: list[str]) -> int:
    values = values_of(parse(arguments))
    tracking = build(Tracking, "tracking.", split_off(values, "tracking."))
    port = build(Options, "", values).port
    command = ui_command(tracking, port)
    log.info(f"Serving {tracking.shown} at http://127.0.0.1:{port} in a few seconds. Stop it with Ctrl-C.")
    os.execv(command[0], command)
