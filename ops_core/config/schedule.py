"""When `serve` issues reports and makes backups."""

import re
from datetime import time
from typing import Annotated

from pydantic import AfterValidator, Field

from ops_core.config.section import Name, Section, Zone

_CRON_RANGES = {"minute": (0, 59), "hour": (0, 23), "day": (1, 31), "month": (1, 12), "weekday": (0, 7)}
_CRON_TERM = re.compile(r"(?:\*|(\d+)(?:-(\d+))?|[A-Za-z]{3}(?:-[A-Za-z]{3})?)(?:/[1-9]\d*)?")


def _cron(text: str) -> str:
    remedy = 'Write minute, hour, day, month and weekday, as "0 4 * * *" for 04:00 daily'
    if len(fields := text.split()) != len(_CRON_RANGES):
        raise ValueError(f"a cron schedule has five fields. {remedy}")
    for given, (name, (lowest, highest)) in zip(fields, _CRON_RANGES.items(), strict=True):
        for term in map(_CRON_TERM.fullmatch, given.split(",")):
            if not term or any(number and not lowest <= int(number) <= highest for number in term.groups()):
                raise ValueError(f'"{given}" is not a {name} from {lowest} to {highest}. {remedy}')
    return text


def _local_minute(given: time) -> time:
    if given.tzinfo or given.second or given.microsecond:
        raise ValueError('write hours and minutes alone, as "06:30", and the zone under timezone')
    return given


Cron = Annotated[str, AfterValidator(_cron)]


class Schedule(Section):
    name: Name = "seawindow"  # of the deployments, so that two configurations can share a Prefect server
    nightly: Cron = "0 4 * * *"
    timezone: Zone | None = None  # None: the zone of the site whose morning comes first
    further_issues: tuple[Annotated[time, Field(strict=False), AfterValidator(_local_minute)], ...] = ()
    backup: Cron = "30 13 * * 0"
