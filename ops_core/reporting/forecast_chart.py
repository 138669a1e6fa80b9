"""The report's chart: waves and wind, as measured and as forecast. It is drawn for a phone's width."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ops_core.access.daylight import sun_is_up
from ops_core.clock import HOUR
from ops_core.reporting import charts
from ops_core.reporting.bulletin import Bulletin
from ops_core.reporting.page import Picture
from ops_core.reporting.wording import Scale, one_line
from ops_core.variables import WIND_SPEED, Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PAST_HOURS = 36
_BAND, _SEASON, _NIGHT = "#a9cdea", "#ccd1d8", "#eef0f5"
_WIDTH, _PANEL, _ABOVE, _BELOW, _KEY = 4.6, 1.42, 0.27, 0.22, 0.4  # inches
_LEFT, _RIGHT = 0.065, 0.992
_TEXT = 9.5  # points; a 375 px phone shows this at 10 px
_LABEL_SHARE = 0.115  # of a panel's height: limits closer than this cannot both be labelled
_LAST_DRAWABLE_LETTER = "\u052f"  # the chart's font has Latin, Greek and Cyrillic


def _runs(mask: np.ndarray) -> np.ndarray:
    """The first index of each run of True, and the index after its last."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def _limits(bulletin: Bulletin, variable: str) -> dict[float, list[str]]:
    """The operations that share each limit, lowest first."""
    shared: dict[float, list[str]] = {}
    for name in bulletin.plan.operations:
        if limit := bulletin.assessment.station_limits.get(name, {}).get(variable):
            shared.setdefault(round(limit, 2), []).append(bulletin.title_of(name))
    return dict(sorted(shared.items()))


def _draw_limits(axes: "Axes", limits: dict[float, list[str]], scale: Scale, top: float) -> None:
    free_from = 0.0
    for limit, (first, *others) in limits.items():
        height = limit * scale.per_si_unit / top
        if free_from <= height <= 1 - _LABEL_SHARE / 2:
            free_from = height + _LABEL_SHARE
            name = one_line(first, 18) if max(first) <= _LAST_DRAWABLE_LETTER else "Limit"
            label = f"{name}{f' +{len(others)}' if others else ''}  {float(f'{limit * scale.per_si_unit:.3g}'):g}"
            axes.plot([0, 1], [height, height], transform=axes.transAxes, color=charts.RED, lw=1, dashes=(4, 2))
            plate = {"facecolor": "white", "edgecolor": "none", "pad": 1.2}
            axes.text(
                0.997,
                height,
                label,
                transform=axes.transAxes,
                ha="right",
                va="center",
                size=8.5,
                color=charts.RED,
                bbox=plate,
            )


def _draw_grid(axes: "Axes", top: float) -> None:
    """By hand, since an axis with its ticks takes longer to draw than all the rest."""
    step = next(step for step in (0.5, 1, 2, 5, 10, 20, 50, top) if top / step <= 5)
    levels = np.arange(0, top, step)
    axes.hlines(
        levels,
        *axes.get_xlim(),
        colors=[charts.MUTED] + [charts.RULE] * (len(levels) - 1),
        lw=0.7,
        zorder=1,
        clip_on=False,
    )
    for level in levels:
        axes.text(
            -0.008,
            level,
            f"{level:g}",
            transform=axes.get_yaxis_transform(),
            ha="right",
            va="center",
            size=_TEXT,
            color=charts.MUTED,
        )


def _draw_calendar(axes: "Axes", bulletin: Bulletin) -> None:
    site, across = bulletin.plan.site, axes.get_xaxis_transform()
    leads = np.arange(-PAST_HOURS, bulletin.forecast.scenarios.hours + 0.25, 0.25)
    times = bulletin.issued_at + pd.to_timedelta(leads, unit="h")
    edges = np.append(leads, leads[-1])
    nights = edges[_runs(~sun_is_up(times, site.latitude, site.longitude))]
    axes.broken_barh(
        [(dusk, dawn - dusk) for dusk, dawn in nights], (0, 1), transform=across, color=_NIGHT, lw=0, zorder=0
    )
    local = times.tz_convert(site.timezone)
    midnights = np.flatnonzero(np.diff(local.day)) + 1
    axes.vlines(leads[midnights], -0.1, 1, transform=across, colors="#c3cad3", lw=0.6, zorder=1, clip_on=False)
    for first, last in zip([0, *midnights], [*midnights, len(leads) - 1], strict=True):
        if leads[last] - leads[first] >= 16:
            weight = "bold" if local[first].date() == bulletin.local.today else "normal"
            axes.text(
                (leads[first] + leads[last]) / 2,
                -0.03,
                f"{local[first]:%a}",
                transform=across,
                ha="center",
                va="top",
                size=_TEXT,
                weight=weight,
            )
    axes.vlines(0, 0, 1, transform=across, colors=charts.INK, lw=0.9, zorder=3)


def _draw_measurements(axes: "Axes", recent: pd.DataFrame, scale: Scale, issued_at: pd.Timestamp) -> Floats:
    leads = ((recent.index - issued_at) / HOUR).to_numpy(float)
    values, status = recent.value.to_numpy(float) * scale.per_si_unit, recent.status.to_numpy()
    measured = np.where(status == "observed", values, np.nan)
    axes.plot(leads, measured, color=charts.INK, lw=1.2, marker="o", markersize=1.2, label="Measured")
    filled = status == "imputed"
    axes.plot(
        leads[filled], values[filled], "o", markersize=2.8, mfc="white", mec=charts.ORANGE, mew=0.8, label="Filled"
    )
    if np.isnan(measured).all():
        axes.text(
            -PAST_HOURS / 2,
            0.5,
            "No\nreading",
            transform=axes.get_xaxis_transform(),
            ha="center",
            va="center",
            size=8.5,
            color=charts.MUTED,
        )
    return values


def _draw_forecast(axes: "Axes", low: Floats, likely: Floats, high: Floats, skill_hours: int) -> None:
    leads = np.arange(1, len(likely) + 1)
    skilled, seasonal = slice(skill_hours), slice(max(skill_hours - 1, 0), None)
    axes.plot(leads[skilled], likely[skilled], color=charts.BLUE, lw=1.5, label="Forecast")
    axes.fill_between(leads[skilled], low[skilled], high[skilled], color=_BAND, lw=0, label="80% range")
    if skill_hours < len(leads):
        axes.fill_between(leads[seasonal], low[seasonal], high[seasonal], color=_SEASON, lw=0, label="Seasonal outlook")
        axes.plot(leads[seasonal], likely[seasonal], color=charts.MUTED, lw=1)


def _draw_panel(axes: "Axes", bulletin: Bulletin, variable: str, hours: pd.DataFrame) -> None:
    scale, limits = bulletin.scales[variable], _limits(bulletin, variable)
    axes.set_axis_off()
    axes.set_xlim(-PAST_HOURS, bulletin.forecast.scenarios.hours)
    _draw_calendar(axes, bulletin)
    recent = bulletin.hours[variable]
    values = _draw_measurements(
        axes, recent[recent.index >= bulletin.issued_at - PAST_HOURS * HOUR], scale, bulletin.issued_at
    )
    if f"{variable}_q50" in hours:
        low, likely, high = (hours[f"{variable}_{q}"].to_numpy() * scale.per_si_unit for q in ("q10", "q50", "q90"))
        _draw_forecast(axes, low, likely, high, bulletin.forecast.skill_hours.get(variable, 0))
        values = np.append(values, high)
    else:
        axes.text(0.6, 0.5, "No forecast", transform=axes.transAxes, ha="center", size=_TEXT, color=charts.MUTED)
    # The lowest limit always shows; the others only if they would not flatten the curves.
    peak = np.nanmax(np.append(values, 1))
    shown = [limit * scale.per_si_unit for limit in limits]
    top = 1.1 * max([peak, *shown[:1], *(limit for limit in shown if limit <= 2.5 * peak)])
    axes.set_ylim(0, top)
    _draw_grid(axes, top)
    _draw_limits(axes, limits, scale, top)
    axes.text(-0.065, 1.06, _title(bulletin, variable), transform=axes.transAxes, size=10, weight="bold")


def _title(bulletin: Bulletin, variable: str) -> str:
    unit, height = bulletin.scales[variable].unit, bulletin.plan.wind_height_m
    if variable == WIND_SPEED:
        return f"Mean wind{f' at {height:g} m' if height else ''} ({unit})"
    return f"Significant wave height ({unit})"


def _in_words(bulletin: Bulletin, hours: pd.DataFrame) -> str:
    """The chart for a reader whose images are off."""
    sentences = ["Chart of the week."]
    for variable, scale in bulletin.scales.items():
        if f"{variable}_q50" in hours and (skill_hours := bulletin.forecast.skill_hours.get(variable, 0)):
            likely = hours[f"{variable}_q50"].iloc[:skill_hours]
            peak = likely.idxmax().tz_convert(bulletin.local.zone)
            sentences.append(
                f"{scale.name} {scale.number(likely.min())} to {scale.amount(likely.max())} over the next "
                f"{len(likely)} h, highest on {peak:%A}."
            )
    return " ".join(sentences)


def forecast_chart(bulletin: Bulletin, hours: pd.DataFrame) -> Picture:
    row = _ABOVE + _PANEL + _BELOW
    height = _KEY + row * len(bulletin.scales)
    chart = charts.figure(_WIDTH, height, dpi=200, layout=None)
    key = {}
    for number, variable in enumerate(bulletin.scales, 1):
        axes = chart.add_axes((_LEFT, 1 - (number * row - _BELOW) / height, _RIGHT - _LEFT, _PANEL / height))
        axes.set_autoscale_on(False)
        _draw_panel(axes, bulletin, variable, hours)
        key |= {label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)}
    spacing = {"handlelength": 1.3, "handletextpad": 0.4, "columnspacing": 1.2, "labelspacing": 0.2, "borderaxespad": 0}
    chart.legend(
        key.values(),
        key,
        loc="center",
        bbox_to_anchor=(0.5, _KEY / height / 2),
        ncols=3 if len(key) > 4 else 4,
        fontsize=9,
        **spacing,
    )
    caption = "Nights are shaded. Dashed lines are limits, converted to what the station would read."
    return Picture(charts.png(chart), _in_words(bulletin, hours), caption)
