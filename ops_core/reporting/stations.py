"""What a report says of the measuring stations: where they are, what they last read, and whether they are silent."""

from dataclasses import dataclass

import pandas as pd

from ops_core.clock import HOUR
from ops_core.observations.position import distance_km
from ops_core.reporting.bulletin import RECENT, Bulletin
from ops_core.reporting.wording import duration, listed, one_line

FAR_KM = 20


@dataclass(frozen=True)
class Reading:
    time: pd.Timestamp
    value: float | None  # None once it is too old to stand for the present


def latest_reading(bulletin: Bulletin, variable: str) -> Reading | None:
    rows = bulletin.hours[variable]
    measured = rows.value[rows.status == "observed"]
    if measured.empty:
        time = bulletin.last_measured.get(variable)
        return Reading(time, None) if time and time <= bulletin.issued_at else None
    is_fresh = (bulletin.issued_at - measured.index[-1]) / HOUR <= bulletin.plan.calls.max_measurement_age_hours
    return Reading(measured.index[-1], measured.iloc[-1] if is_fresh else None)


def station_title(bulletin: Bulletin, variable: str) -> str:
    name = bulletin.plan.site.measured_by[variable]
    station = bulletin.plan.stations[name]
    return one_line(station.name or station.id or name)


def _distance_km(bulletin: Bulletin, variable: str) -> float | None:
    site = bulletin.plan.site
    station = bulletin.plan.stations[site.measured_by[variable]]
    position = bulletin.positions.get(site.measured_by[variable])
    if station.latitude is not None and station.longitude is not None:
        position = station.latitude, station.longitude
    return float(distance_km(*position, site.latitude, site.longitude)) if position else None


def is_far(bulletin: Bulletin) -> bool:
    return any((_distance_km(bulletin, variable) or 0) > FAR_KM for variable in bulletin.scales)


def _place(bulletin: Bulletin, variable: str) -> str:
    km, title = _distance_km(bulletin, variable), station_title(bulletin, variable)
    if km is None:
        return f"{title}, whose distance from the site is not known"
    return f"{title}, at the site" if km < 1 else f"{title}, {km:.0f} km from the site"


def whereabouts(bulletin: Bulletin) -> str:
    """Which stations the forecast is for, and how they relate to the turbines."""
    site = bulletin.plan.site
    if len(set(site.measured_by.values())) == 1:
        text = f"Forecast for {_place(bulletin, next(iter(bulletin.scales)))}."
    else:
        text = " ".join(
            f"{scale.name} forecast for {_place(bulletin, name)}." for name, scale in bulletin.scales.items()
        )
    factors = {"waves": site.wave_factor, "wind": site.wind_factor}
    if applied := [f"{name} ×{factor:g}" for name, factor in factors.items() if factor != 1]:
        return f"{text} The calls take {listed(applied)} at the turbines."
    return f"{text} The turbines may see other weather." if is_far(bulletin) else text


def fresh_readings(bulletin: Bulletin) -> str:
    by_time: dict[pd.Timestamp, list[str]] = {}
    for variable, scale in bulletin.scales.items():
        if (reading := latest_reading(bulletin, variable)) and reading.value is not None:
            by_time.setdefault(reading.time, []).append(f"{scale.name.lower()} {scale.amount(reading.value)}")
    parts = [f"at {bulletin.local.clock(time)}: {', '.join(amounts)}" for time, amounts in by_time.items()]
    return f"Measured {'; '.join(parts)}." if parts else ""


def silences(bulletin: Bulletin) -> list[str]:
    silent: dict[tuple[str, str], list[str]] = {}
    for variable, scale in bulletin.scales.items():
        reading = latest_reading(bulletin, variable)
        if reading is None:
            span = f"at least {RECENT.days} days"
        elif reading.value is None:
            span = f"{duration(bulletin.issued_at - reading.time)}, since {bulletin.local.stamp(reading.time)}"
        else:
            continue
        silent.setdefault((station_title(bulletin, variable), span), []).append(scale.name.lower())
    return [f"{title} has not reported {' or '.join(names)} for {span}." for (title, span), names in silent.items()]
