"""Backups and model versions. Nothing here imports Prefect."""

from pathlib import Path

from flows.workspace import Workspace
from ops_core import clock
from ops_core.errors import SeawindowError
from ops_core.store import backup, models
from ops_core.store.lineage import Night


def back_up(workspace: Workspace, out: Path | None = None) -> str:
    if out and out.suffix.lower() != ".zip":
        raise SeawindowError(f"A backup is a zip archive. End the name of {out} with .zip.")
    with workspace.store.locked():
        path = backup.back_up(workspace.store, out)
    return f"The backup is {path} ({path.stat().st_size / 1e6:,.1f} MB)"


def restore(workspace: Workspace, archive: Path) -> str:
    with workspace.store.locked():
        aside = backup.restore(workspace.store, archive)
    with workspace.exclusively():  # brings an earlier release's archive up to date
        return f"Restored {archive}." + (f" What it replaced is in {aside}" if aside else "")


def list_models(workspace: Workspace) -> str:
    lines = []
    with workspace.store.reading() as db:
        for plan in workspace.plans:
            versions = models.list_models(db, plan.id)
            lines.append(f"{plan.id}:" if len(versions) else f"{plan.id}: no model has been trained for live use")
            for one in versions.itertuples():
                state = "in use" if one.in_use else "kept" if one.kept else "pruned"
                lines.append(f"  {one.version}  {state:6}  {one.description} ({one.reason})")
    return "\n".join(lines)


def roll_back(workspace: Workspace, version: str) -> str:
    night = Night(workspace.plan.id, clock.now(), replay=False)
    with workspace.exclusively(), workspace.store.writing() as db:
        model = models.roll_back(db, night, version)
    return f"{night.site}: model {version} is in use again: {model.description}"
