"""After downtime a schedule runs once: old nights are not replayed, and an interrupted one is not lost."""

from uuid import UUID

from prefect import get_client, runtime
from prefect.client.schemas.filters import (
    FlowRunFilter,
    FlowRunFilterDeploymentId,
    FlowRunFilterExpectedStartTime,
    FlowRunFilterState,
    FlowRunFilterStateType,
)
from prefect.client.schemas.objects import FlowRun, StateType
from prefect.client.schemas.sorting import FlowRunSort
from prefect.states import Cancelled, Crashed

from ops_core import clock

ON_TIME = clock.HOUR / 6


def is_still_wanted() -> bool:
    """False for a missed run that a later one replaces. Those still waiting are cancelled, but for the newest."""
    if not runtime.deployment.id or clock.now() - runtime.flow_run.scheduled_start_time < ON_TIME:
        return True
    deployment = UUID(runtime.deployment.id)
    newest = _due_runs(deployment)[0]
    with get_client(sync_client=True) as client:
        while missed := [run for run in _due_runs(deployment, StateType.SCHEDULED) if run.id != newest.id]:
            for run in missed:
                client.set_flow_run_state(run.id, Cancelled(message="Missed; a later run replaces it."), force=True)
    return str(newest.id) == runtime.flow_run.id


def repeat_if_interrupted(deployment: UUID) -> None:
    """For a runner that is starting: whatever still counts as running died with the runner before it."""
    with get_client(sync_client=True) as client:
        for run in _due_runs(deployment, StateType.PENDING, StateType.RUNNING, StateType.CANCELLING):
            client.set_flow_run_state(run.id, Crashed(message="The service stopped during this run."), force=True)
        for newest in _due_runs(deployment)[:1]:
            if newest.state_type in (StateType.CRASHED, StateType.CANCELLED):
                client.create_flow_run_from_deployment(deployment, parameters=newest.parameters)


def _due_runs(deployment: UUID, *states: StateType) -> list[FlowRun]:
    """One page of them, newest first."""
    due = FlowRunFilter(
        deployment_id=FlowRunFilterDeploymentId(any_=[deployment]),
        expected_start_time=FlowRunFilterExpectedStartTime(before_=clock.now().to_pydatetime()),
        state=FlowRunFilterState(type=FlowRunFilterStateType(any_=list(states))) if states else None,
    )
    with get_client(sync_client=True) as client:
        return client.read_flow_runs(flow_run_filter=due, sort=FlowRunSort.EXPECTED_START_TIME_DESC)
