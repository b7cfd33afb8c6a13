"""What a retraining tells the alerts' webhook."""

import pytest
from standardwebhooks import Webhook

from modsift.core.errors import ModsiftError, NetworkError
from modsift.registry.index import Decision
from modsift.workspace.alerts import Alerts
from services import Receiver

SECRET = "whsec_" + "a" * 32


@pytest.fixture
def hook(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Receiver() as receiver:
        monkeypatch.setenv("MODSIFT_ALERT_WEBHOOK", f"{receiver.url}/t0ken")
        monkeypatch.setenv("MODSIFT_WEBHOOK_SECRET", SECRET)
        yield receiver


def received(hook):
    return [Webhook(SECRET).verify(each.body, each.headers) for each in hook.requests if each.status == 204]


def test_a_held_version_is_announced_until_it_has_arrived_once(hook):
    def decide(action, version):
        Alerts().decided("d", Decision(action=action, version=version, against=1, reason="why"))

    hook.status = 503
    with pytest.raises(NetworkError, match="status 503"):
        decide("held", 2)
    hook.status = 204
    for each in [("held", 2), ("held", 2), ("held", 1), ("promoted", 3), ("held", 4)]:
        decide(*each)
    assert [(each["type"], each["data"]["message"]) for each in received(hook)] == [
        ("alert.retraining_held", f"d@{version} held: why") for version in (2, 4)
    ]


def test_a_failure_holds_no_credential(hook):
    Alerts().failed(f"{SECRET} at {hook.url}/t0ken or s3://me:pw@team")
    assert received(hook)[0]["data"]["message"] == "*** at *** or s3://***@team"


@pytest.mark.parametrize("name", ["MODSIFT_ALERT_WEBHOOK", "MODSIFT_WEBHOOK_SECRET"])
def test_a_bad_variable_is_named(hook, monkeypatch, name):
    monkeypatch.setenv(name, "nonsense")
    with pytest.raises(ModsiftError, match=name):
        Alerts()


def test_the_server_reads_the_same_variable_only_if_it_has_a_queue(hook, cli, monkeypatch):
    settings = []
    monkeypatch.setattr("modsift.serve.service.Service", lambda _, given: settings.append(given))
    monkeypatch.setattr("modsift.serve.process.run", lambda *_: None)
    monkeypatch.setattr("modsift.serve.process.start_logging", lambda: None)
    queue = ["--queue", "sqlite:///queue.db"]
    for options in ([], queue, [*queue, "--alert-webhook", hook.url]):
        cli("serve", "m", *options)
    assert [each.alert_webhook for each in settings] == [None, f"{hook.url}/t0ken", hook.url]
