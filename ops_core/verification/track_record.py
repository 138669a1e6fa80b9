"""How the calls of recent nights turned out."""

from dataclasses import dataclass

import pandas as pd

from ops_core.access.call import Call
from ops_core.config.operations import Operation
from ops_core.config.sites import Site


@dataclass(frozen=True)
class IssuedCall:
    """A call with the limits that were in force when it was made."""

    issued_at: pd.Timestamp
    call: Call
    operation: Operation
    site: Site


@dataclass(frozen=True)
class Tally:
    go_calls: int = 0  # that could be verified
    go_calls_held: int = 0
    windows: int = 0  # days on which the measurements show a window
    windows_missed: int = 0  # of those, the days not called go


@dataclass(frozen=True)
class TrackRecord:
    operation: str
    ours: Tally
    raw_guidance: Tally | None
