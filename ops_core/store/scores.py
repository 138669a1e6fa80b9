"""Each issue's scores, kept once its horizon has passed."""

import pandas as pd

from ops_core.clock import DAY, HOUR
from ops_core.store.database import Transaction
from ops_core.store.lineage import Night
from ops_core.variables import HORIZON_HOURS
from ops_core.verification.scores import SCORES_KEPT_IN_MIND

_RIPE = "site = $site AND replay = $replay AND issued_at BETWEEN $first AND $last"


def _ripe(night: Night, span: pd.Timedelta) -> dict[str, object]:
    first, last = night.issued_at - span, night.issued_at - HORIZON_HOURS * HOUR
    return {"site": night.site, "replay": night.replay, "first": first, "last": last}


def unscored_issues(db: Transaction, night: Night) -> list[str]:
    rows = db.run(
        f"""SELECT arg_max(issue, revision) FROM issues WHERE {_RIPE}
            AND issued_at NOT IN (SELECT issued_at FROM scores WHERE {_RIPE}) GROUP BY issued_at ORDER BY issued_at""",
        **_ripe(night, 30 * DAY),
    )
    return [issue for (issue,) in rows]


def keep_scores(db: Transaction, night: Night, scores: pd.DataFrame) -> None:
    db.insert("scores", scores.assign(site=night.site, replay=night.replay))


def recent_scores(db: Transaction, night: Night) -> pd.DataFrame:
    return db.frame(
        f"SELECT * EXCLUDE (site, replay) FROM scores WHERE {_RIPE} ORDER BY ALL", **_ripe(night, SCORES_KEPT_IN_MIND)
    )
