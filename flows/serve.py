"""Registers the deployments and runs them until it is stopped."""

import asyncio
import os
import signal
from contextlib import suppress
from pathlib import Path
from typing import cast
from uuid import UUID

from prefect.runner import Runner

from flows.catch_up import repeat_if_interrupted
from flows.deployments import deployments, schedule_zone
from flows.prefect_server import scheduling_server
from flows.scheduled import load_and_remember, scheduled_issue
from flows.tasks import log
from ops_core.errors import SeawindowError


def serve(config: Path, port: int) -> None:
    path = config.absolute()
    settings = load_and_remember(path)
    os.chdir(path.parent)  # a relative path given in the UI then starts where the configuration's own do
    os.environ["PYTHONSAFEPATH"] = "1"  # or a folder there named "templates" or "flows" would be imported as ours
    log.propagate = False  # Prefect's console would repeat each line
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # until the runner takes it over, so no server is left
    with suppress(KeyboardInterrupt), scheduling_server(port) as ui:
        # Schedules stay on while the service is down, so that it finds on its return that a run was missed.
        runner = Runner(settings.schedule.name, pause_on_shutdown=False)
        ids = {one.flow_name: cast(UUID, runner.add_deployment(one)) for one in deployments(settings, path)}
        repeat_if_interrupted(ids[scheduled_issue.name])
        further = "".join(f", and at {at:%H:%M}" for at in settings.schedule.further_issues)
        log.info('Reports are issued at "%s"%s, %s time.', settings.schedule.nightly, further, schedule_zone(settings))
        log.info("Serving %d deployments at %s", len(ids), ui)
        try:
            asyncio.run(runner.start())
        except Exception as error:
            raise SeawindowError(f"The service stopped, as its Prefect server at {ui} failed: {error!r}") from error
