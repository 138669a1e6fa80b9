"""The windows that a stretch of past weather held."""

import numpy as np
import pandas as pd

from ops_core.access.measured import as_scenario
from ops_core.access.timetable import Timetable
from ops_core.access.windows import Windows
from ops_core.config.operations import Operation
from ops_core.config.sites import Site


class Past:
    """Hours on an unbroken index, ready to be judged against any operation of a site."""

    def __init__(self, hours: pd.DataFrame, site: Site, wind_height_m: float | None, shear: float = np.nan) -> None:
        self.scenario = as_scenario(hours, wind_height_m, shear)
        self.timetable = Timetable(site, self.scenario.issued_at, self.scenario.hours)


class Hindsight:
    """For each allowed start of one operation, what became of its window."""

    def __init__(self, past: Past, operation: Operation) -> None:
        # Alpha allows for a forecast's error, and measurements are held to the limits themselves.
        windows = Windows(past.scenario, operation.model_copy(update={"alpha": ()}), past.timetable.site)
        allowed = past.timetable.starts(operation)
        self.starts = allowed[allowed <= windows.last_start]
        self.times, self.days = past.timetable.times[self.starts], past.timetable.days[self.starts]
        self.known = windows.known(self.starts)  # every hour of it was measured
        self.broken = ~windows.unbroken(self.starts)[:, 0]  # by an hour that was measured
        self.held = self.known & ~self.broken
