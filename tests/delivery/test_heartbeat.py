import pytest

from ops_core.delivery.heartbeat import beat
from ops_core.errors import DeliveryError
from tests.support.web import WebServer, status


def test_a_heartbeat_is_one_call_and_a_missed_one_keeps_its_address_secret():
    with WebServer() as monitor:
        beat(f"{monitor.url}/ping/hush")
        assert [asked.path for asked in monitor.requests] == ["/ping/hush"]
        monitor.always = status(404)
        with pytest.raises(DeliveryError, match="404") as caught:
            beat(f"{monitor.url}/ping/hush")
    assert "hush" not in str(caught.value)
