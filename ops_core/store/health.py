"""The facts behind `status`."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ops_core.clock import DAY
from ops_core.config.sites import SitePlan
from ops_core.sources.batch import Failure, Feed
from ops_core.store import hours, issues, known, received
from ops_core.store.database import Transaction, timestamp


@dataclass(frozen=True)
class LastIssue:
    issue: str
    issued_at: pd.Timestamp
    expires_at: pd.Timestamp
    replay: bool
    subject: str


@dataclass(frozen=True)
class Health:
    last_measured: dict[str, pd.Timestamp]  # by variable
    filled_share: dict[str, float]  # by variable, of the last 30 days' hours
    newest_runs: dict[str, pd.Timestamp | None]  # by feed label
    failures: tuple[Failure, ...]
    left_out: list[str]  # why a station that reports gives no hours
    model: str | None
    last_decision: str | None
    issue: LastIssue | None  # the newest live one, or else the newest replay
    limits_changed: bool  # since that issue
    deliveries: list[tuple[str, str, str | None]]  # that issue's: recipient, status, error


def site_health(db: Transaction, plan: SitePlan, feeds: Sequence[Feed], now: pd.Timestamp) -> Health:
    filled = db.run(
        """SELECT variable, count_if(status = 'imputed') / (30 * 24) FROM hourly
           WHERE site = $site AND time > $first GROUP BY variable""",
        site=plan.id,
        first=now - 30 * DAY,
    )
    newest_run = "SELECT max(issued_at) FROM runs WHERE source = $source AND withdrawn_at IS NULL"
    [(model, decision)] = db.run(
        """SELECT arg_max(model || ', ' || description, number), arg_max(action || ': ' || reason, number)
           FROM decisions WHERE site = $site AND NOT replay""",
        site=plan.id,
    )
    rows = db.run(
        """SELECT issue, issued_at, expires_at, replay, subject FROM issues WHERE site = $site
           ORDER BY replay, issued_at DESC, revision DESC LIMIT 1""",
        site=plan.id,
    )
    issue = next((LastIssue(id, timestamp(at), timestamp(ends), *rest) for id, at, ends, *rest in rows), None)
    return Health(
        last_measured=hours.last_measured(db, plan, now),
        filled_share=dict(filled),
        newest_runs={feed.label: db.time(newest_run, source=received.feed_source(feed).key) for feed in feeds},
        failures=received.failures(db, received.sources_of(plan, feeds)),
        left_out=known.left_out(db, plan, now),
        model=model,
        last_decision=decision,
        issue=issue,
        limits_changed=issue is not None and issues.has_other_limits(db, issue.issue, plan),
        deliveries=db.run(
            """SELECT recipient, arg_max(status, queued_at), arg_max_null(error, queued_at) FROM deliveries
               WHERE issue = $issue GROUP BY 1 ORDER BY 1""",
            issue=issue and issue.issue,
        ),
    )
