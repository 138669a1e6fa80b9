"""What differs from the last report, worst first."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from typing import Any

from ops_core.access.call import Call, Verdict
from ops_core.config.operations import Operation
from ops_core.reporting.bulletin import Bulletin, Previous
from ops_core.reporting.wording import VERDICT_WORDS, one_line

_UNITS = {"m": "m", "ms": "m/s", "km": "km", "hours": "h", "s": "s", "deg": "°", "knots": "kn"}
_MOST_DIFFERENCES = 4  # beyond this, the new limits in full are easier to read


class Kind(Enum):
    LOST = "Window lost"
    LIMITS = "Limits changed"
    NARROWED = "Window changed"
    WORSE = "Worse"
    GAINED = "New window"
    BETTER = "Better"


@dataclass(frozen=True)
class Change:
    kind: Kind
    text: str


def _settings(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Every setting by its path. The tables of a list, such as steps, go by their number."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _settings(inner, (*path, key))
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        for number, inner in enumerate(value, 1):
            yield from _settings(inner, (*path[:-1], f"{path[-1].removesuffix('s')} {number}"))
    else:
        yield path, value


def _difference(path: tuple[str, ...], old: Any, new: Any) -> str:
    stem, _, suffix = path[-1].rpartition("_")
    unit = _UNITS.get(suffix)

    def shown(value: Any) -> str:
        if value is None:
            return "not set"
        if isinstance(value, bool):
            return "yes" if value else "no"
        text = f"{value:g}" if isinstance(value, float) else str(value).replace("'", "")
        return f"{text} {unit}" if unit else text

    return f"{' '.join((*path[:-1], stem if unit else path[-1])).replace('_', ' ')} was {shown(old)}, now {shown(new)}"


def _differences(old: Operation, new: Operation) -> list[str]:
    before, after = (dict(_settings(one.model_dump(mode="json", exclude={"name"}))) for one in (old, new))
    paths = [path for path in after | before if before.get(path) != after.get(path)]
    return [_difference(path, before.get(path), after.get(path)) for path in paths]


def _limit_changes(bulletin: Bulletin, previous: Previous) -> Iterator[str]:
    site, operations = bulletin.plan.site, bulletin.plan.operations
    for key in ("wave_factor", "wind_factor"):
        if previous.site and getattr(previous.site, key) != getattr(site, key):
            yield f"Station to turbines: {_difference((key,), getattr(previous.site, key), getattr(site, key))}"
    for name, operation in operations.items():
        if name not in previous.operations:
            yield f"{bulletin.title_of(name)}: added"
        elif differences := _differences(previous.operations[name], operation):
            few = len(differences) <= _MOST_DIFFERENCES
            yield f"{bulletin.title_of(name)}: {'; '.join(differences) if few else 'now ' + operation.summary(site.wind_unit)}"
    for name, operation in previous.operations.items():
        if name not in operations:
            yield f"{one_line(operation.name or name)}: removed, and its earlier calls are withdrawn"


def _verdict_change(old: Call, new: Call) -> Kind | None:
    if old.verdict is new.verdict:
        return None
    if old.verdict is Verdict.GO:
        return Kind.LOST
    if new.verdict is Verdict.GO:
        return Kind.GAINED
    if old.verdict is Verdict.MARGINAL:
        return Kind.WORSE
    return Kind.BETTER if (old.verdict, new.verdict) == (Verdict.NO_GO, Verdict.MARGINAL) else None


def _narrowing(old: Call, new: Call, bulletin: Bulletin) -> str | None:
    """A day that is still a go, but not at the times that a plan may have been built on."""
    local, windows = bulletin.local, bulletin.assessment.windows
    if old.depart_at and new.depart_at and old.depart_at != new.depart_at:
        planned = windows.probability[(windows.operation == new.operation) & (windows.start_at == old.depart_at)]
        still_go = (planned >= bulletin.plan.operations[new.operation].go_probability).any()
        if old.depart_at > bulletin.issued_at and not still_go:
            return f"depart {local.clock(new.depart_at)}, no longer {local.clock(old.depart_at)}"
    was, now = old.latest_return_at, new.latest_return_at
    if was and now and new.return_at and now < was and local.day_of(now) == local.day_of(new.return_at):
        return f"latest return {local.clock_from(new.day, now)}, was {local.clock_from(new.day, was)}"
    return None


def _call_changes(bulletin: Bulletin, previous: Previous) -> Iterator[tuple[Kind, str, str]]:
    before = {(call.operation, call.day): call for call in previous.calls}
    for name, calls in bulletin.calls.items():
        for new in calls:
            old, day = before.get((name, new.day)), bulletin.local.day_name(new.day)
            if old is None:
                continue
            if new.verdict is Verdict.NO_START and old.depart_at and old.depart_at <= bulletin.issued_at:
                continue  # its hour has come, which is no news about the weather
            if kind := _verdict_change(old, new):
                yield kind, name, day if kind is Kind.GAINED else f"{day} now {VERDICT_WORDS[new.verdict].lower()}"
            elif new.verdict is Verdict.GO and new in calls[:2] and (narrowing := _narrowing(old, new, bulletin)):
                yield Kind.NARROWED, name, f"{day} {narrowing}"


def changes(bulletin: Bulletin) -> list[Change]:
    """One line for each kind of change to each operation."""
    if bulletin.previous is None:
        return []
    days: dict[tuple[Kind, str], list[str]] = defaultdict(list)
    for kind, name, text in _call_changes(bulletin, bulletin.previous):
        days[kind, name].append(text)
    found = [Change(kind, f"{bulletin.title_of(name)}, {', '.join(texts)}") for (kind, name), texts in days.items()]
    found += [Change(Kind.LIMITS, text) for text in _limit_changes(bulletin, bulletin.previous)]
    return sorted(found, key=lambda change: list(Kind).index(change.kind))
