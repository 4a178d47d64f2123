"""`rsaframe ui [port=5000]`: MLflow's pages for the store that runs log to."""

import logging
import os
from dataclasses import dataclass

from rsaframe.cli.overrides import parse, split_off, values_of
from rsaframe.errors import require
from rsaframe.options import build
from rsaframe.runs.address import Tracking
from rsaframe.tracking import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    port: int = 5000


def run(arguments: list[str]) -> int:
    values = values_of(parse(arguments))
    tracking = build(Tracking, "tracking.", split_off(values, "tracking."))
    port = build(Options, "", values).port
    require(tracking.database, f"The runs are on {tracking.shown}. Open that address in a browser.")
    command, link = Store(tracking, existing=True).ui(port)
    log.info(f"Serving {tracking.shown} at {link} in a few seconds. Stop it with Ctrl-C.")
    os.execv(command[0], command)
