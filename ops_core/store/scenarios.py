"""An issue's scenarios, kept for `ask` and until they are scored."""

import io
import json
from dataclasses import astuple, replace
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from ops_core.errors import StoreError
from ops_core.forecasting.scenarios import Forecast, RunUsed, Scenarios
from ops_core.store.files import write_file
from ops_core.store.lineage import Night
from ops_core.variables import FORECAST_VARIABLES


def _path(folder: Path, issue: str) -> Path:
    return folder / "scenarios" / f"{issue}.npz"


def keep_forecast(folder: Path, issue: str, forecast: Forecast) -> None:
    facts = {
        "skill_hours": {variable: int(hours) for variable, hours in forecast.skill_hours.items()},
        "lapsed": forecast.lapsed,
        "runs": [astuple(run) for run in forecast.runs],
    }
    scenarios, buffer = np.frombuffer(forecast.scenarios.to_bytes(), np.uint8), io.BytesIO()
    np.savez(
        buffer, allow_pickle=False, facts=json.dumps(facts, default=str), scenarios=scenarios, **forecast.climatology
    )
    write_file(_path(folder, issue), buffer.getvalue())


def stored_forecast(folder: Path, issue: str) -> Forecast:
    try:
        with np.load(_path(folder, issue)) as arrays:
            facts = json.loads(arrays["facts"].item())
            return Forecast(
                Scenarios.from_bytes(arrays["scenarios"].tobytes()),
                facts["skill_hours"],
                tuple(RunUsed(label, name, pd.Timestamp(at), credit) for label, name, at, credit in facts["runs"]),
                lapsed=tuple(facts["lapsed"]),
                climatology={name: arrays[name] for name in FORECAST_VARIABLES if name in arrays},
            )
    except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
        raise StoreError(
            f"The scenarios of issue {issue} are no longer kept, or are damaged. Run `seawindow run` for new ones."
        ) from error


def prune_scenarios(folder: Path, night: Night, keep_days: int) -> None:
    """Deletes those of much earlier nights in this night's lineage."""
    oldest = _path(folder, replace(night, as_of=night.as_of - pd.Timedelta(days=keep_days)).issue(1))
    for path in oldest.parent.glob("*.npz"):
        if path.name < oldest.name:
            path.unlink()
