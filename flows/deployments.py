"""What `serve` registers: three flows on schedules, and the rest to be started by hand."""

from pathlib import Path
from typing import Any

from prefect import Flow
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron, Schedule
from prefect.types.entrypoint import EntrypointType

from flows import backtest, ingest, mail, manual, nightly, scheduled, studies, train
from ops_core import clock
from ops_core.config.root import Config

OUTBOX_CRON = "20,50 * * * *"
MANUAL_FLOWS: tuple[Flow[..., Any], ...] = (
    nightly.nightly,
    ingest.ingest,
    train.train,
    backtest.backtest,
    mail.resend,
    manual.ask,
    manual.outlook,
    studies.study_record,
    studies.study_forecasters,
    studies.study_imputers,
)


def deployments(config: Config, path: Path) -> list[RunnerDeployment]:
    """Each run reads the file at `path` afresh, so only a change of schedule needs a restart."""
    timetable = schedules(config)
    return [
        RunnerDeployment.from_flow(
            flow,
            name=config.schedule.name,
            schedules=timetable.get(flow),
            parameters={"config": str(path)},
            entrypoint_type=EntrypointType.MODULE_PATH,  # the code is installed, wherever the service is started
        )
        for flow in (*timetable, *MANUAL_FLOWS)
    ]


def schedules(config: Config) -> dict[Flow[..., Any], list[Schedule]]:
    """All issue times belong to one deployment, so that after downtime only the latest of them runs."""
    settings, zone = config.schedule, schedule_zone(config)
    further = [
        Cron(f"{at.minute} {at.hour} * * *", zone, parameters={"even_if_unchanged": True}, slug=f"further-{at:%H%M}")
        for at in sorted(set(settings.further_issues))
    ]
    return {
        scheduled.scheduled_issue: [Cron(settings.nightly, zone, slug="nightly"), *further],
        scheduled.scheduled_outbox: [Cron(OUTBOX_CRON, slug="outbox")],
        scheduled.scheduled_backup: [Cron(settings.backup, zone, slug="backup")],
    }


def schedule_zone(config: Config) -> str:
    """By default the easternmost site's, so that no report is late."""
    now, zones = clock.now(), (site.timezone for site in config.sites.values())
    return config.schedule.timezone or max(zones, key=lambda zone: now.tz_convert(zone).utcoffset())
