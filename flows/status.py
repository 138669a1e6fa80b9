"""Health at a glance."""

from collections.abc import Iterator

import pandas as pd

from flows.workspace import Workspace, feeds_of
from ops_core import clock
from ops_core.config.sites import SitePlan
from ops_core.store.backup import backups
from ops_core.store.health import Health, site_health
from ops_core.store.messages import page_path

Line = tuple[str, str, bool]  # topic, text, and whether all is well with it


def status(workspace: Workspace) -> dict[str, list[Line]]:
    """Lines under each site's name, and under the store's."""
    now, store = clock.now(), workspace.store
    if not store.path.exists():
        return {"Store": [("Data", f"nothing is stored in {store.folder} yet. Run `seawindow run`.", False)]}
    with store.reading() as db:
        found = [(plan, site_health(db, plan, feeds_of(plan), now)) for plan in workspace.plans]
    sections = {
        plan.id if plan.name == plan.id else f"{plan.name} ({plan.id})": [
            *_report(workspace, health, now),
            *_inputs(plan, health, now),
        ]
        for plan, health in found
    }
    saved = backups(store)
    database = ("Database", f"{store.path} ({store.path.stat().st_size / 1e6:,.1f} MB)", True)
    backup = ("Backup", str(saved[-1]) if saved else "none yet. Run `seawindow backup`.", True)
    return sections | {"The store": [database, backup]}


def _when(time: pd.Timestamp, now: pd.Timestamp) -> str:
    hours = (now - time) / clock.HOUR
    return f"{time:%Y-%m-%d %H:%M} UTC ({f'{hours:.0f} h' if hours < 72 else f'{hours / 24:,.0f} days'} ago)"


def _report(workspace: Workspace, health: Health, now: pd.Timestamp) -> Iterator[Line]:
    if (issue := health.issue) is None:
        yield "Report", "none yet", False
        return
    state = "a replay" if issue.replay else "expired" if issue.expires_at <= now else "current"
    yield "Report", f"{state}, issued {_when(issue.issued_at, now)}", state == "current"
    yield "", issue.subject, True
    if (page := page_path(workspace.store.folder, issue.issue)).exists():
        yield "", str(page), True
    if state == "current" and health.limits_changed:
        yield "", "The limits have changed since. Run `seawindow run` to amend it.", False
    for recipient, outcome, error in health.deliveries:
        yield "Mail", f"{recipient}: {outcome}{f'. {error}' if error else ''}", outcome == "sent"
    if not health.deliveries:
        yield "Mail", "not mailed", True


def _inputs(plan: SitePlan, health: Health, now: pd.Timestamp) -> Iterator[Line]:
    for variable, station in plan.site.measured_by.items():
        topic = variable.replace("_", " ").capitalize()
        if last := health.last_measured.get(variable):
            filled = f"{health.filled_share.get(variable, 0):.0%} of the last 30 days filled"
            fresh = now - last <= plan.calls.max_measurement_age_hours * clock.HOUR
            yield topic, f"{station}, last measured {_when(last, now)}; {filled}", fresh
        else:
            yield topic, f"{station}, never measured", False
    for cause in health.left_out:
        yield "Left out", cause, False
    for label, run in health.newest_runs.items():
        fresh = run is not None and now - run <= plan.calls.max_guidance_age_hours * clock.HOUR
        yield "Guidance", f"{label}, {f'run of {_when(run, now)}' if run else 'no run stored'}", fresh
    for failure in health.failures:
        yield "Failed", f"{failure.origin}: {failure.message}", False
    yield "Model", health.model or "none in live use", True
    if health.last_decision:
        yield "", health.last_decision, not health.last_decision.startswith("failed")
