"""One site's issue: from what is known at the hour, to a stored report with its mail waiting in the outbox."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from flows.fleet import Fleet
from flows.mail import readers_of
from flows.tasks import log, task
from flows.train import model_for
from flows.workspace import feeds_of
from ops_core import clock
from ops_core.access.assess import assess
from ops_core.config.sites import SitePlan
from ops_core.errors import StoreError
from ops_core.forecasting.forecast import LOOKBACK, forecast
from ops_core.observations.record import Record
from ops_core.reporting.bulletin import RECENT, Bulletin
from ops_core.reporting.report import Report, render_report
from ops_core.reporting.wording import scales
from ops_core.store import hours, issues, known, messages, outbox, received, scenarios, scores
from ops_core.store.database import Store
from ops_core.store.lineage import Night
from ops_core.store.messages import Audience
from ops_core.verification.scores import score_issue, with_verified_skill
from ops_core.verification.track_record import TRACK_RECORD_DAYS, track_record

make_forecast = task(forecast, name="forecast")
find_windows = task(assess, name="find windows")


@partial(task, name="report")
def write_reports(bulletin: Bulletin, audiences: Collection[Audience]) -> dict[Audience, Report]:
    return {readers: render_report(bulletin, readers) for readers in audiences}


def issue_report(
    store: Store, fleet: Fleet, plan: SitePlan, night: Night, mailing: bool, even_if_unchanged: bool
) -> tuple[str, Report]:
    """The issue's name and its full report. The same inputs again add nothing."""
    at, feeds = night.issued_at, feeds_of(plan)
    with store.reading() as db:
        seen = known.known_at(db, plan, at, first=at - LOOKBACK)
        guidance = known.guidance(db, feeds, at - LOOKBACK, at)
    verified = _score_earlier_issues(store, night, seen.record)
    model, notes = model_for(store, fleet, plan, night, seen.record, verified)
    ahead = with_verified_skill(fleet.compute(make_forecast, model, seen.record, guidance, plan, at), verified)
    now = night.as_of if night.replay else clock.now()  # a departure may have passed during training
    assessment = fleet.compute(find_windows, ahead, seen.record, plan, now, seen.doubted)

    with store.reading() as db:
        revision = issues.revision_of(db, night, plan, seen.record, ahead, assessment)
        earlier_calls = issues.earlier_calls(db, night, since=at - (TRACK_RECORD_DAYS + 2) * clock.DAY)
        bulletin = Bulletin(
            plan=plan,
            forecast=replace(ahead, notes=(*notes, *ahead.notes)),
            assessment=assessment,
            recent=hours.site_hours(db, plan.id, at - RECENT, at),
            previous=issues.previous_issue(db, night, revision.number),
            revision=revision.number,
            replay=night.replay,
            failures=received.failures(db, received.sources_of(plan, feeds)),
            warnings=(*_doubts(plan, seen), *known.left_out(db, plan, at)),
            model_description=model.description if model else None,
            positions=seen.positions,
            last_measured=hours.last_measured(db, plan, at),
        )
        recipients = outbox.with_earlier_readers(db, night, readers_of(plan.site.recipients))
    for warning in bulletin.warnings:
        log.warning("%s: %s", plan.id, warning)
    bulletin = replace(bulletin, track_record=tuple(track_record(earlier_calls, seen.record, plan, at)))

    issue, audiences = night.issue(revision.number), {None, *recipients.values()}
    if not revision.is_new:
        log.info("%s: nothing has changed since this hour's report", plan.id)
        audiences = {readers for readers in audiences if not messages.is_kept(store.folder, issue, readers)}
    for readers, report in fleet.compute(write_reports, bulletin, audiences).items():
        messages.keep_report(store.folder, issue, readers, report)
    report = messages.stored_report(store.folder, issue, None)
    scenarios.keep_forecast(store.folder, issue, ahead)
    with store.writing() as db:
        if revision.is_new:
            issues.keep_issue(db, night, revision.digest, bulletin, report.subject, model.version if model else None)
        outbox.drop_outdated(db, plan.id)
        if mailing:
            outbox.queue(db, issue, recipients, again=even_if_unchanged)
        messages.save_page(store.folder, issue, report)
    scenarios.prune_scenarios(store.folder, night, store.settings.keep_scenarios_days)
    return issue, report


def _score_earlier_issues(store: Store, night: Night, record: Record) -> pd.DataFrame:
    """Scores those whose horizon has passed, and returns the recent scores."""
    with store.writing() as db:
        for issue in scores.unscored_issues(db, night):
            try:
                scores.keep_scores(db, night, score_issue(scenarios.stored_forecast(db.folder, issue), record))
            except StoreError as error:
                log.debug("Not scored: %s", error)
        return scores.recent_scores(db, night)


def _doubts(plan: SitePlan, seen: known.Known) -> Iterator[str]:
    """Quality control holds back a sudden rise. If it is real, the report must not look calm without a word."""
    for variable, (time, value) in seen.doubted.items():
        station, amount = plan.site.measured_by[variable], scales(plan.site.wind_unit)[variable].amount(value)
        yield (
            f"The newest {variable.replace('_', ' ')} at {plan.stations[station].name or station}, {amount} at "
            f"{time.tz_convert(plan.site.timezone):%H:%M}, rose too steeply to use until the next reading confirms it. "
            "Check the station before sailing."
        )
