"""Which night something belongs to. Live nights and replays form two lineages that never mix."""

from dataclasses import dataclass
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Night:
    """One site's run at one time."""

    site: str
    as_of: pd.Timestamp
    replay: bool

    @property
    def issued_at(self) -> pd.Timestamp:
        return self.as_of.floor("h")

    @property
    def key(self) -> dict[str, Any]:
        """As parameters of a query."""
        return {"site": self.site, "issued_at": self.issued_at, "replay": self.replay}

    def issue(self, revision: int) -> str:
        """The name of the issue, in tables and on disk. Within a folder, names sort by time."""
        return f"{self.site}/{'replays/' * self.replay}{self.issued_at:%Y%m%dT%H%MZ}-r{revision}"
