"""The calls as they are shown: today and tomorrow in full, and the week as a grid."""

from dataclasses import dataclass, field

from ops_core.access.call import Call, Verdict
from ops_core.reporting.bulletin import Bulletin
from ops_core.reporting.wording import VERDICT_WORDS, LocalTime, chance, listed, sentence

_GRID_WORDS = VERDICT_WORDS | {
    Verdict.MARGINAL: "MARG",
    Verdict.UNKNOWN: "?",
    Verdict.OUTLOOK: "season",
    Verdict.NO_START: "–",
}
_GRID_MEANINGS = {
    Verdict.MARGINAL: "marginal",
    Verdict.UNKNOWN: "unknown",
    Verdict.OUTLOOK: "seasonal outlook: too far ahead for this site’s forecast, so never a go",
    Verdict.NO_START: "no allowed start",
}
_WORTH_A_DEPARTURE = (Verdict.GO, Verdict.MARGINAL)


@dataclass(frozen=True)
class Cell:
    verdict: Verdict
    word: str
    chance: str
    lines: list[str]
    note: int | None = None


@dataclass(frozen=True)
class Row:
    title: str
    remark: str
    cells: list[Cell]
    note: int | None = None


@dataclass
class Notes:
    """Numbered sentences under a table. Calls that share a reason share its number."""

    numbers: dict[str, int] = field(default_factory=dict)

    def number(self, text: str | None) -> int | None:
        return self.numbers.setdefault(sentence(text), len(self.numbers) + 1) if text else None


@dataclass(frozen=True)
class CallTable:
    rows: list[Row]
    notes: dict[str, int]
    key: list[str] = field(default_factory=list)


def _chance(call: Call) -> str:
    return "" if call.probability is None or call.verdict is Verdict.UNKNOWN else chance(call.probability)


def _uncorrected(calls: list[Call]) -> str | None:
    limits = sorted({limit for call in calls for limit in call.uncorrected})
    return f"{listed(limits)} judged on uncorrected weather-model guidance" if limits else None


def _details(call: Call, local: LocalTime) -> list[str]:
    lines = []
    if call.verdict in _WORTH_A_DEPARTURE and call.depart_at and call.return_at:
        lines.append(f"Out {local.clock(call.depart_at)}, back {local.clock_from(call.day, call.return_at)}")
    if call.verdict is Verdict.GO and call.latest_return_at:
        lines.append(f"Latest return {local.clock_from(call.day, call.latest_return_at)}")
    if call.verdict is Verdict.OUTLOOK:
        lines.append("Seasonal odds only")
    elif call.limited_by:
        lines.append(f"Limited by {call.limited_by}")
    return lines


def _next_go(calls: list[Call], local: LocalTime) -> str:
    go = next((call for call in calls if call.verdict is Verdict.GO), None)
    if go is None or go.depart_at is None:
        return "no window called this week"
    return "" if go in calls[:2] else f"next go {go.day:%a} {local.clock(go.depart_at)}"


def next_two_days(bulletin: Bulletin) -> CallTable:
    notes, local, rows = Notes(), bulletin.local, []
    for name, calls in bulletin.calls.items():
        uncorrected = notes.number(_uncorrected(calls[:2]))
        cells = [
            Cell(
                call.verdict,
                VERDICT_WORDS[call.verdict],
                _chance(call),
                _details(call, local),
                notes.number(call.reason),
            )
            for call in calls[:2]
        ]
        rows.append(Row(bulletin.title_of(name), _next_go(calls, local), cells, uncorrected))
    return CallTable(rows, notes.numbers)


def week(bulletin: Bulletin) -> CallTable:
    notes, rows = Notes(), []

    def cell(call: Call) -> Cell:
        departure = (
            [bulletin.local.clock(call.depart_at)] if call.verdict in _WORTH_A_DEPARTURE and call.depart_at else []
        )
        explained_by_key = call.verdict in (Verdict.OUTLOOK, Verdict.NO_START)
        note = None if explained_by_key else notes.number(call.reason)
        return Cell(call.verdict, _GRID_WORDS[call.verdict], _chance(call), departure, note)

    for name, calls in bulletin.calls.items():
        operation = bulletin.plan.operations[name]
        limits = ("Example limits: " if operation.example else "") + operation.summary(bulletin.plan.site.wind_unit)
        uncorrected = notes.number(_uncorrected(calls))
        rows.append(Row(bulletin.title_of(name), limits, [cell(call) for call in calls], uncorrected))
    shown = {call.verdict for call in bulletin.assessment.calls}
    key = [f"{_GRID_WORDS[verdict]} = {meaning}" for verdict, meaning in _GRID_MEANINGS.items() if verdict in shown]
    return CallTable(rows, notes.numbers, key)
