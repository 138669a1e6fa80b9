"""Why a station that does report gives no hours. Without this, a wrong position or unit looks like a silent buoy."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from ops_core.clock import HOUR
from ops_core.config.stations import Station
from ops_core.observations.hourly import REACH
from ops_core.observations.position import last_position
from ops_core.observations.quality import Quality, judge

SPELL = 6 * HOUR  # anything shorter is quality control's everyday work

_CAUSES = {
    Quality.OFF_STATION: "they were taken off station, at {position}. If that is where it belongs, correct latitude "
    "and longitude under [stations.{name}]",
    Quality.FLAGGED: "their publisher flags them. If its scale is another, set bad_flags under [stations.{name}]",
    Quality.OUT_OF_RANGE: "they are impossible. Check the sensor, and columns and units under [stations.{name}]",
    Quality.STUCK: "they do not change, or stay at zero. Check the sensor",
}
_OTHERWISE = "they jump about, or contradict the other readings. Check the sensor"


def rejections(
    name: str, station: Station, variables: Iterable[str], samples: pd.DataFrame, track: pd.DataFrame
) -> Iterator[str]:
    """A cause and its remedy for each of the variables whose newest readings are all left out."""
    for variable in variables:
        if variable not in samples or (newest := samples[variable].last_valid_index()) is None:
            continue
        recent = samples.loc[newest - REACH : newest]
        verdicts = judge(recent, station, track)[variable][recent.index >= newest - SPELL]
        verdicts = verdicts[verdicts != Quality.ABSENT]
        if len(verdicts) > 1 and not np.isin(verdicts, (Quality.GOOD, Quality.EXCLUDED)).any():
            position = ", ".join(f"{degrees:.3f}" for degrees in last_position(recent) or ())
            cause = _CAUSES.get(Quality(int(np.bincount(verdicts).argmax())), _OTHERWISE)
            yield (
                f"The newest readings of {variable.replace('_', ' ')} at {station.name or name} are left out: "
                f"{cause.format(name=name, position=position)}."
            )
