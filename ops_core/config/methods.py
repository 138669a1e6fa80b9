"""Which forecaster and which gap filler a site uses."""

from typing import Literal

from pydantic import Field

from ops_core.config.section import Section

Cell = Literal["gru", "lstm", "bilstm"]
FillMethod = Literal["smoother", "line", "arima", "lstm"]


class Forecasting(Section):
    network: Cell = "gru"
    update_every_days: int = Field(7, ge=1)
    retrain_after_days: int = Field(180, ge=1)


class Filling(Section):
    method: FillMethod = "smoother"
    max_gap_hours: int = Field(72, ge=0, le=720)
