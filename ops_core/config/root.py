"""The whole configuration."""

from pathlib import Path

from pydantic import Field

from ops_core.config.email import Email
from ops_core.config.guidance import Guidance
from ops_core.config.methods import Filling, Forecasting
from ops_core.config.operations import CallRules, Operation
from ops_core.config.section import LocalPath, Name, Section
from ops_core.config.sites import Site, SitePlan
from ops_core.config.stations import Station


class Config(Section):
    data_dir: LocalPath = Field(Path("data"), validate_default=True)
    history_years: int = Field(10, ge=1, le=60)
    email: Email | None = None
    forecasting: Forecasting = Forecasting()
    filling: Filling = Filling()
    calls: CallRules = CallRules()
    stations: dict[Name, Station]
    guidance: dict[Name, Guidance] = Field(default_factory=dict)
    operations: dict[Name, Operation] = Field(default_factory=dict)
    sites: dict[Name, Site]

    def plan(self, site_id: str) -> SitePlan:
        site = self.sites[site_id]
        return SitePlan(
            id=site_id,
            site=site,
            stations={name: self.stations[name] for name in (*site.measured_by.values(), *site.neighbours)},
            guidance={name: self.guidance[name] for name in site.guidance},
            operations={name: self.operations[name] for name in site.operations},
            forecasting=self.forecasting,
            filling=self.filling,
            calls=self.calls,
        )
