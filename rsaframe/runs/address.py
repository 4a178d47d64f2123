"""Where runs are kept."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from rsaframe.io.files import as_path


@dataclass(frozen=True)
class Tracking:
    """The `tracking.*` options."""

    uri: str | None = None
    """By default `MLFLOW_TRACKING_URI`, or else a store under ./mlruns."""
    experiment: str = "rsaframe"
    sweep: str | None = None
    """The run that groups a sweep's jobs; a sweep sets it."""

    @property
    def address(self) -> str:
        """A folder, or a `file:` URI, stands for a SQLite store inside it, since MLflow has dropped its file store."""
        given = self.uri or os.environ.get("MLFLOW_TRACKING_URI") or "mlruns"
        if ("://" in given and not given.startswith(("file:", "sqlite:///"))) or given == "databricks":
            return given
        place = as_path(re.sub(r"^(sqlite:///|file:(//)?)", "", given)).resolve()
        return f"sqlite:///{place if given.startswith('sqlite:') or place.suffix == '.db' else place / 'mlflow.db'}"

    @property
    def database(self) -> Path | None:
        return Path(self.address.removeprefix("sqlite:///")) if self.address.startswith("sqlite:") else None

    @property
    def shown(self) -> str:
        return without_passwords(self.address)


def without_passwords(text: str) -> str:
    return re.sub(r"://[^/]*@", "://", text)
