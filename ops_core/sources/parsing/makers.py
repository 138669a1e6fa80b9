"""What particular instruments and publishers do their own way."""

import re

import numpy as np
import pandas as pd

from ops_core.sources.parsing.grid import Grid
from ops_core.sources.parsing.names import stem

PASS, FAIL = 1, 4
# Windographer says so in a sentence; NRG's loggers always do it.
_STAMPED_AT_START = re.compile(
    r"time ?stamps? .{0,40}\b(beginning|start) of|^\W*(NRG Export|SymphoniePRO)", re.I | re.M
)
_QARTOD_BAD = ("3", "4", "bad", "fail", "failed", "suspect", "invalid")
# England's coastal observatories: 1 fails the height and 7 is adrift; 2 to 4 doubt only period and direction.
_OBSERVATORY_COLUMNS = {"flag", "hs", "hmax", "tp", "tz"}
_OBSERVATORY_BAD = ("1", "7")


def stamps_at_start(grid: Grid) -> bool:
    return bool(_STAMPED_AT_START.search(grid.preamble))


def qartod_flags(grid: Grid, cells: pd.Series, configured: tuple[str, ...] | None) -> np.ndarray:
    """The publisher's verdicts as pass or fail. Whatever is not known to be bad passes."""
    observatory = _OBSERVATORY_COLUMNS.issubset(map(stem, grid.names))
    bad = configured if configured is not None else _OBSERVATORY_BAD if observatory else _QARTOD_BAD
    codes, flags = pd.factorize(cells)
    failed = [re.sub(r"[.,]0+$", "", str(flag).strip().lower()) in map(str.lower, bad) for flag in flags]
    return np.where(np.array([*failed, False])[codes], FAIL, PASS).astype(float)
