"""How the service keeps its data, and where its work runs."""

from pydantic import Field

from ops_core.config.section import LocalPath, Section


class Storage(Section):
    database_wait_seconds: float = Field(default=60, ge=0, le=3600)
    run_wait_seconds: float = Field(default=600, ge=0, le=86_400)
    backup_dir: LocalPath | None = None
    keep_backups: int = Field(default=2, ge=1)
    keep_models: int = Field(default=8, ge=2)
    keep_scenarios_days: int = Field(default=30, ge=14)  # an issue is scored from its scenarios, a week later


class FleetSettings(Section):
    sites_at_once: int = Field(default=2, ge=1, le=64)
    dask_scheduler: str | None = Field(default=None, pattern=r"^\S+:\d+$")
