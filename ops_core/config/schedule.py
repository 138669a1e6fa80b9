"""When `serve` issues reports and makes backups."""

import re
from datetime import time
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from ops_core.config.section import Name, Section, Zone

# Each field's range, and the names that it takes.
_CRON_FIELDS = {
    "minute": (0, 59, ""),
    "hour": (0, 23, ""),
    "day": (1, 31, ""),
    "month": (1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    "weekday": (0, 7, "sun mon tue wed thu fri sat"),
}
_CRON_TERM = re.compile(r"(?:\*|(\w+)(?:-(\w+))?)(?:/[1-9]\d*)?")


def _cron(text: str) -> str:
    remedy = 'Write minute, hour, day, month and weekday, as "0 4 * * *" for 04:00 daily'
    if len(fields := text.lower().split()) != len(_CRON_FIELDS):
        raise ValueError(f"a cron schedule has five fields. {remedy}")
    for given, (field, (lowest, highest, names)) in zip(fields, _CRON_FIELDS.items(), strict=True):
        allowed = {None, *names.split(), *(f"{n:0{width}}" for n in range(lowest, highest + 1) for width in (1, 2))}
        if not all(term and allowed.issuperset(term.groups()) for term in map(_CRON_TERM.fullmatch, given.split(","))):
            raise ValueError(f'the {field}, "{given}", must be from {lowest} to {highest}. {remedy}')
    return text


def _time_of_day(given: object) -> time:
    if not (found := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(:00)?", str(given))):
        raise ValueError('write hours and minutes alone, as "06:30", and the zone under timezone')
    return time(int(found[1]), int(found[2]))


Cron = Annotated[str, AfterValidator(_cron)]


class Schedule(Section):
    name: Name = "seawindow"  # of the deployments, so that two configurations can share a Prefect server
    nightly: Cron = "0 4 * * *"
    timezone: Zone | None = None  # None: the zone of the site whose morning comes first
    further_issues: tuple[Annotated[time, BeforeValidator(_time_of_day)], ...] = ()
    backup: Cron = "30 13 * * 0"
