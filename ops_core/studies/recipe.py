"""The settings of the forecasting paper's networks."""

from pydantic import Field

from ops_core.config.section import Section


class PaperRecipe(Section):
    """Its Table 2 and section 3.2. It does not say how many lags it used."""

    layers: int = Field(default=1, ge=1, le=10)
    units: int = Field(default=150, ge=1, le=1024)
    dropout: float = Field(default=0.75, ge=0, lt=1)
    learning_rate: float = Field(default=0.01, gt=0, le=1)
    batch_size: int = Field(default=16, ge=1, le=4096)
    epochs: int = Field(default=20, ge=1, le=1000)
    patience: int = Field(default=10, ge=1)
    lags: int = Field(default=8, ge=1, le=56)
