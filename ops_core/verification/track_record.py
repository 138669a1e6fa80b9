"""How the calls of recent nights turned out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

import pandas as pd

from ops_core.access.call import Call, Verdict
from ops_core.clock import DAY
from ops_core.config.operations import Operation
from ops_core.config.sites import Site, SitePlan
from ops_core.observations.record import Record
from ops_core.verification.outcomes import Outcome, Referee, Tally, tally

TRACK_RECORD_DAYS = 30


@dataclass(frozen=True)
class IssuedCall:
    """A call with the limits that were in force when it was made."""

    issued_at: pd.Timestamp
    call: Call
    operation: Operation
    site: Site


@dataclass(frozen=True)
class TrackRecord:
    operation: str
    ours: Tally
    raw_guidance: Tally | None

    @classmethod
    def of(cls, operation: str, outcomes: Sequence[tuple[Outcome, Outcome | None]]) -> "TrackRecord":
        raw = [raw for _, raw in outcomes if raw]
        return cls(operation, tally(ours for ours, _ in outcomes), tally(raw) if raw else None)


def track_record(calls: Sequence[IssuedCall], record: Record, plan: SitePlan, as_of: pd.Timestamp) -> list[TrackRecord]:
    """For each operation with calls on the last 30 days, each against its own limits. Revisions come in order."""
    today = as_of.tz_convert(plan.site.timezone).date()
    recent = _in_force(one for one in calls if 0 < (today - one.call.day).days <= TRACK_RECORD_DAYS)
    measured = record.between(as_of - (TRACK_RECORD_DAYS + 2) * DAY, as_of)
    if not recent or measured.own.empty:
        return []
    referee = Referee(measured, plan.wind_height_m)
    outcomes: dict[str, list[tuple[Outcome, Outcome | None]]] = {}
    for one in recent:
        outcomes.setdefault(one.call.operation, []).append(
            referee.call(one.call, one.issued_at, one.operation, one.site)
        )
    return [TrackRecord.of(name, outcomes[name]) for name in plan.operations if name in outcomes]


def _in_force(calls: Iterable[IssuedCall]) -> list[IssuedCall]:
    """For each operation and day, the last word. Once the boat could have sailed on a go, no later report undoes it."""
    standing: dict[tuple[str, date], IssuedCall] = {}
    for one in sorted(calls, key=lambda one: one.issued_at):
        key = (one.call.operation, one.call.day)
        if one.call.verdict is not Verdict.NO_START and not (key in standing and _sailed(standing[key], one.issued_at)):
            standing[key] = one
    return list(standing.values())


def _sailed(issued: IssuedCall, by: pd.Timestamp) -> bool:
    call = issued.call
    return call.verdict is Verdict.GO and call.depart_at is not None and call.depart_at < by
