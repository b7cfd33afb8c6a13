"""`modsift serve` answers the clients of 0.1.0 as it did."""

import pytest

from released import ask, assert_kept, metric_types, recorded, serving

HTTP = recorded("http")
for each in ("health", "metrics"):  # strangers no longer see them
    HTTP["exchanges"][each]["request"][1] += "?key=example"


@pytest.fixture(scope="module")
def address(shared_released_workspace):
    with serving(shared_released_workspace, *HTTP["serve"]) as found:
        yield found


@pytest.mark.parametrize("name", HTTP["exchanges"])
def test_a_request_gets_the_recorded_reply(address, name):
    exchange = HTTP["exchanges"][name]
    assert_kept(ask(address, *exchange["request"]), exchange["reply"])


def test_openapi_lists_every_route(address):
    paths = ask(address, "GET", "/openapi.json")["body"]["paths"]
    for path, methods in HTTP["routes"].items():
        assert paths[path].keys() >= set(methods)


def test_the_metrics_keep_their_names_and_types(address):
    ask(address, *HTTP["exchanges"]["score"]["request"])
    assert_kept(metric_types(address), HTTP["metrics"])
