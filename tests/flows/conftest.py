import pandas as pd
import pytest

from ops_core import clock
from tests.support.farm import Farm
from tests.support.smtp import MailServer


@pytest.fixture
def mail():
    with MailServer() as server:
        yield server


@pytest.fixture
def farm(tmp_path, mail, prefect_server):
    """For replays of June 2024."""
    return Farm(tmp_path, mail=mail)


@pytest.fixture
def live(tmp_path, mail, prefect_server, monkeypatch):
    """For live nights. The clock starts at ten past, so that no test straddles an hour; `wait` moves it on."""
    start, real = clock.now().floor("h") + pd.Timedelta(minutes=10), clock.now
    farm, began, waited = Farm(tmp_path, until=start, mail=mail), real(), []
    monkeypatch.setattr(clock, "now", lambda: start + (real() - began) + sum(waited, pd.Timedelta(0)))
    farm.wait = waited.append
    return farm
