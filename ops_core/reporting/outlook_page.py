"""The long-term outlook as one HTML page."""

import calendar

from ops_core.access.outlook import Outlook
from ops_core.access.wording import title
from ops_core.reporting import charts
from ops_core.reporting.page import Caution, Page, Picture, Section, Table, render_page

MAX_CHARTS = 4  # each costs about as much as the whole calculation; with more operations the tables stand alone
METHOD = (
    "Workable hours are those within every limit. Window days are the share of days with an allowed start on which "
    "at least one window held. A wait runs from an allowed start to the first window: half are no longer than P50, "
    "nine in ten no longer than P90. Short gaps are filled; longer ones count as neither calm nor rough."
)


def outlook_page(outlook: Outlook) -> str:
    plan = outlook.plan
    sections = [Section("How to read it", [METHOD, *map(Caution, outlook.notes)])]
    if outlook.campaign:
        caption = "Jobs follow one another, each in the first window. The campaign is replayed in every year."
        table = Table.from_frame(outlook.campaign_table(), caption)
        sections.append(Section(f"Campaign: {outlook.campaign_heading}", [table]))
    for name, operation in plan.operations.items():
        chart = [_chart(outlook, name)] if len(plan.operations) <= MAX_CHARTS else []
        table = Table.from_frame(outlook.month_table(name))
        sections.append(Section(title(name, operation), [operation.summary(plan.site.wind_unit), *chart, table]))
    return render_page(Page(f"Access outlook: {plan.name}", outlook.heading, sections))


def _chart(outlook: Outlook, operation: str) -> Picture:
    rows = outlook.months[outlook.months.operation == operation]
    chart = charts.figure(8, 2.8, layout=None)
    days, waits = chart.subplots(1, 2, gridspec_kw={"left": 0.06, "right": 0.99, "bottom": 0.11, "top": 0.88})
    days.bar(rows.month, 100 * rows.window_day_share, color=charts.BLUE)
    days.vlines(rows.month, 100 * rows.window_day_share_min, 100 * rows.window_day_share_max, color=charts.INK)
    days.set(title="Days with a window (%)", ylim=(0, 100))
    waits.plot(rows.month, rows.wait_p90_hours / 24, color=charts.ORANGE, marker="s", markersize=4, label="P90")
    waits.plot(rows.month, rows.wait_p50_hours / 24, color=charts.BLUE, marker="o", markersize=4, label="P50")
    waits.set(title="Wait for a window (days)", ylim=(0, None))
    waits.legend(loc="lower right", bbox_to_anchor=(1.02, 0.98), ncols=2, columnspacing=0.8, handlelength=1)
    for axes in (days, waits):
        axes.set_xticks(range(1, 13), [name[0] for name in calendar.month_abbr[1:]])
        axes.set_xlim(0.4, 12.6)
    caption = "The lines on the bars run from the worst year to the best."
    return Picture(charts.png(chart), "Days with a window and waiting time, by month", caption)
