"""What the forecast rests on: the stations, the guidance, and how earlier calls turned out."""

import math
from dataclasses import dataclass

import pandas as pd

from ops_core.clock import HOUR
from ops_core.reporting.bulletin import RECENT, Bulletin
from ops_core.reporting.page import BLANK, Table
from ops_core.reporting.wording import duration, listed, one_line
from ops_core.verification.track_record import Tally

FAR_KM = 20
EARTH_RADIUS_KM = 6371
_MOST_FAILURES = 8


@dataclass(frozen=True)
class Reading:
    time: pd.Timestamp
    value: float | None  # None where it is older than the recent hours


def _latest_reading(bulletin: Bulletin, variable: str) -> Reading | None:
    rows = bulletin.hours[variable]
    measured = rows.value[rows.status == "observed"]
    if len(measured):
        return Reading(measured.index[-1], measured.iloc[-1])
    time = bulletin.last_measured.get(variable)
    return Reading(time, None) if time and time <= bulletin.issued_at else None


def _is_stale(bulletin: Bulletin, reading: Reading) -> bool:
    return (bulletin.issued_at - reading.time) / HOUR > bulletin.plan.calls.max_measurement_age_hours


def _station_title(bulletin: Bulletin, name: str) -> str:
    station = bulletin.plan.stations[name]
    return one_line(station.name or station.id or name)


def _distance_km(bulletin: Bulletin, name: str) -> float | None:
    """Along the great circle, by the haversine formula."""
    station, site = bulletin.plan.stations[name], bulletin.plan.site
    configured = (
        None if station.latitude is None or station.longitude is None else (station.latitude, station.longitude)
    )
    position = configured or bulletin.positions.get(name)
    if position is None:
        return None
    north, east, site_north, site_east = map(math.radians, (*position, site.latitude, site.longitude))
    across = math.cos(north) * math.cos(site_north) * math.sin((east - site_east) / 2) ** 2
    return 2 * EARTH_RADIUS_KM * math.asin(math.sqrt(math.sin((north - site_north) / 2) ** 2 + across))


def _measures(bulletin: Bulletin) -> dict[str, list[str]]:
    """The variables of each station."""
    measured_by = bulletin.plan.site.measured_by
    names = dict.fromkeys(measured_by[variable] for variable in bulletin.scales)
    return {name: [variable for variable in bulletin.scales if measured_by[variable] == name] for name in names}


def _named(bulletin: Bulletin, variables: list[str]) -> str:
    return listed(bulletin.scales[variable].name.lower() for variable in variables)


def is_far(bulletin: Bulletin) -> bool:
    return any((_distance_km(bulletin, name) or 0) > FAR_KM for name in _measures(bulletin))


def whereabouts(bulletin: Bulletin) -> str:
    """Which stations the forecast is for, and how they relate to the turbines."""
    measures, site, places = _measures(bulletin), bulletin.plan.site, []
    for name, variables in measures.items():
        km = _distance_km(bulletin, name)
        distance = "distance from the site not known" if km is None else f"{km:.0f} km from the site"
        role = f" ({_named(bulletin, variables)})" if len(measures) > 1 else ""
        places.append(
            f"{_station_title(bulletin, name)}{role}, {'at the site' if km is not None and km < 1 else distance}"
        )
    factors = [
        f"{name} ×{factor:g}"
        for name, factor in (("waves", site.wave_factor), ("wind", site.wind_factor))
        if factor != 1
    ]
    text = f"Forecast for {', and '.join(places)}."
    if factors:
        return f"{text} Calls take {listed(factors)} at the turbines."
    return f"{text} The turbines may see other weather." if is_far(bulletin) else text


def latest_readings(bulletin: Bulletin) -> str:
    by_time: dict[pd.Timestamp, list[str]] = {}
    for variable, scale in bulletin.scales.items():
        reading = _latest_reading(bulletin, variable)
        if reading and reading.value is not None and not _is_stale(bulletin, reading):
            by_time.setdefault(reading.time, []).append(f"{scale.name.lower()} {scale.amount(reading.value)}")
    parts = [f"at {bulletin.local.clock(time)}: {', '.join(amounts)}" for time, amounts in by_time.items()]
    return f"Measured {'; '.join(parts)}." if parts else ""


def _silences(bulletin: Bulletin) -> list[str]:
    silent: dict[tuple[str, str], list[str]] = {}
    for variable in bulletin.scales:
        reading = _latest_reading(bulletin, variable)
        if reading is None:
            since = f"for at least {RECENT.days} days"
        elif _is_stale(bulletin, reading):
            since = f"for {duration(bulletin.issued_at - reading.time)}, since {bulletin.local.stamp(reading.time)}"
        else:
            continue
        silent.setdefault((bulletin.plan.site.measured_by[variable], since), []).append(variable)
    return [
        f"{_station_title(bulletin, name)} has not reported {_named(bulletin, variables).replace(' and ', ' or ')} {since}."
        for (name, since), variables in silent.items()
    ]


def alerts(bulletin: Bulletin) -> list[str]:
    """What is wrong with tonight's data, for the top of the report."""
    found, runs = _silences(bulletin), bulletin.forecast.runs
    if bulletin.plan.guidance and not runs:
        found.append("No weather-model guidance is available.")
    elif runs:
        age = bulletin.issued_at - max(run.issued_at for run in runs)
        if age / HOUR > bulletin.plan.calls.max_guidance_age_hours:
            found.append(f"The newest weather-model run is {duration(age)} old.")
    if count := len(bulletin.failures):
        found.append(f"{count} source{'s' * (count > 1)} could not be read: see Data health.")
    return found


def _measurement_health(bulletin: Bulletin, variable: str) -> str:
    station = _station_title(bulletin, bulletin.plan.site.measured_by[variable])
    reading, status = _latest_reading(bulletin, variable), bulletin.hours[variable].status
    latest = "no recent reading"
    if reading:
        age = bulletin.issued_at - reading.time
        latest = f"last reading {bulletin.local.stamp(reading.time)} ({f'{duration(age)} old' if age else 'current'})"
    measured, filled = ((status == kind).sum() / (RECENT / HOUR) for kind in ("observed", "imputed"))
    return f"{station}, {latest}. Last {RECENT.days} days: {measured:.0%} measured, {filled:.0%} filled."


def _guidance_health(bulletin: Bulletin) -> list[str]:
    used: dict[tuple[str, pd.Timestamp], list[str]] = {}
    for run in bulletin.forecast.runs:
        if run.variable in bulletin.scales:
            used.setdefault((run.label, run.issued_at), []).append(run.variable)
    lines = [
        f"{one_line(label)} for {_named(bulletin, variables)}: run of {bulletin.local.stamp(issued_at)}"
        f" ({duration(bulletin.issued_at - issued_at)} old)."
        for (label, issued_at), variables in used.items()
    ]
    missing = "None available" if bulletin.plan.guidance else "None configured"
    return lines or [f"{missing}. The forecast rests on the station’s own record."]


def data_health(bulletin: Bulletin) -> dict[str, list[str]]:
    skill = [
        f"{scale.name.lower()} {bulletin.forecast.skill_hours[variable]} h"
        for variable, scale in bulletin.scales.items()
        if variable in bulletin.forecast.skill_hours
    ]
    failures = [
        one_line(failure.message if failure.origin in failure.message else f"{failure.origin}: {failure.message}", 400)
        for failure in bulletin.failures[:_MOST_FAILURES]
    ]
    if len(bulletin.failures) > _MOST_FAILURES:
        failures.append(f"And {len(bulletin.failures) - _MOST_FAILURES} more, which seawindow status lists.")
    topics = {
        "Failed": failures,
        **{scale.name: [_measurement_health(bulletin, variable)] for variable, scale in bulletin.scales.items()},
        "Guidance": _guidance_health(bulletin),
        "Skill": [f"How far ahead the forecast beats the season’s odds: {', '.join(skill)}."] if skill else [],
        "Model": [bulletin.model_description] if bulletin.model_description else [],
        "Notes": list(bulletin.forecast.notes),
    }
    return {topic: lines for topic, lines in topics.items() if lines}


def _tallied(tally: Tally | None) -> tuple[str, str]:
    if tally is None:
        return BLANK, BLANK
    held = f"{tally.go_calls_held} of {tally.go_calls}" if tally.go_calls else BLANK
    return held, f"{tally.windows_missed} of {tally.windows}" if tally.windows else BLANK


def track_record(bulletin: Bulletin) -> Table:
    """Only the operations that have something to count."""
    rows = [
        [bulletin.title_of(record.operation), *_tallied(record.ours), *_tallied(record.raw_guidance)]
        for record in bulletin.track_record
        if record.operation in bulletin.plan.operations
    ]
    rows = [row for row in rows if set(row[1:]) != {BLANK}]
    header = ["Operation", "Go calls held", "Windows missed", "Raw guidance: held", "Raw guidance: missed"]
    columns = 5 if any(set(row[3:]) != {BLANK} for row in rows) else 3
    return Table(header[:columns], [row[:columns] for row in rows])
