"""Files that ship with the package. NOTICE.md gives their sources and licences."""

from pathlib import Path

FOLDER = Path(__file__).parent
