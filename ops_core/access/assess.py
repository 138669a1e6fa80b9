"""One forecast, judged against each operation of a site."""

from datetime import timedelta

import numpy as np
import pandas as pd

from ops_core.access.call import Assessment
from ops_core.access.caller import Caller
from ops_core.access.cautions import Cautions
from ops_core.access.loads import station_limits
from ops_core.access.timetable import Timetable
from ops_core.clock import HOUR
from ops_core.config.sites import SitePlan
from ops_core.forecasting.scenarios import Forecast
from ops_core.observations.hourly import Doubted
from ops_core.observations.record import Record
from ops_core.variables import HORIZON_HOURS

DAYS_CALLED = 7


def assess(
    forecast: Forecast, record: Record, plan: SitePlan, now: pd.Timestamp, doubted: Doubted | None = None
) -> Assessment:
    """Every window's probability, and a call for today and the next six local days; none departs before `now`."""
    issued_at = forecast.scenarios.issued_at
    # Far enough to tell a day with no allowed start from one whose job would outlast the forecast.
    timetable = Timetable(plan.site, issued_at, 2 * HORIZON_HOURS + 24)
    cautions = Cautions(forecast, record, plan, now.floor("h"), doubted or {})
    callers = [Caller(name, operation, forecast, timetable, cautions) for name, operation in plan.operations.items()]
    today = now.tz_convert(plan.site.timezone).date()
    return Assessment(
        windows=_windows(callers, timetable),
        calls=tuple(caller.call(today + timedelta(days), now) for caller in callers for days in range(DAYS_CALLED)),
        expires_at=issued_at + plan.calls.expires_after_hours * HOUR,
        station_limits={
            name: station_limits(operation, plan.site, plan.wind_height_m)
            for name, operation in plan.operations.items()
        },
    )


def _windows(callers: list[Caller], timetable: Timetable) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "operation": pd.array([caller.name for caller in callers for _ in caller.starts], dtype="str"),
            "start_at": timetable.times[np.concatenate([np.empty(0, int), *(caller.starts for caller in callers)])],
            "probability": np.concatenate([np.empty(0), *(caller.probability for caller in callers)]),
            "reason": pd.array(
                [reason for caller in callers for reason in caller.windows.why_unknown(caller.starts)], dtype="str"
            ),
        }
    )
