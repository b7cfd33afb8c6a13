"""The server behind Debian's nginx, with the file of integrations/nginx/."""

import hmac
import json
import shutil
import ssl
from contextlib import closing, contextmanager
from http.client import HTTPSConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from urllib.parse import quote

import httplib2
import pytest
import requests
from googleapiclient import discovery
from playwright.sync_api import expect

from helpers import ROOT, removing
from modsift.queue.store.accounts import add_account
from modsift.queue.store.database import Database
from modsift.serve.process import IDLE_SECONDS
from modsift.serve.settings import ServeSettings
from pages import opened
from queues import bearer
from services import Receiver, background, environment, free_ports, run, serving, until

KEY, RUDE, FINE = "open-sesame", "the idiot fool", "a new photo"
SECRETS = dict.fromkeys(
    ["MODSIFT_CORAL_SECRET", "MODSIFT_DISCOURSE_SECRET", "MODSIFT_DISCOURSE_API_KEY"], "secret"
)
MAIN = """
daemon off; pid nginx.pid; error_log main.log; events {}
http {
    access_log main.log;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path other; uwsgi_temp_path other; scgi_temp_path other;
    include modsift.conf;
}
"""
CERTIFICATE = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1 "
    "-addext subjectAltName=IP:127.0.0.1 -keyout privkey.pem -out fullchain.pem"
)


@contextmanager
def nginx(upstream):
    program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    assert program, "This test needs nginx: apt-get install nginx"
    with TemporaryDirectory() as name:  # pytest's own folders are closed to nginx's workers
        folder, (port, plain, *others) = Path(name), free_ports(4)
        folder.chmod(0o755)
        config = (ROOT / "integrations/nginx/modsift.conf").read_text()
        for old, new in {
            "127.0.0.1:8000": upstream.removeprefix("http://"),
            "listen 443": f"listen 127.0.0.1:{port}",
            "listen 80": f"listen 127.0.0.1:{plain}",
            "[::]:443": f"127.0.0.1:{others[0]}",
            "[::]:80": f"127.0.0.1:{others[1]}",
            "/etc/letsencrypt/live/modsift.example.org": name,
            "/var/log/nginx": name,
            "modsift.example.org": "127.0.0.1",
        }.items():
            assert old in config
            config = config.replace(old, new)
        (folder / "modsift.conf").write_text(config)
        (folder / "nginx.conf").write_text(MAIN)
        run(CERTIFICATE, folder, environment(folder))
        url, certificate = f"https://127.0.0.1:{port}", f"{name}/fullchain.pem"

        def call(path, body=None, method="POST", **options):
            return requests.request(method, url + path, json=body, verify=certificate, timeout=60, **options)

        def logs():
            return "".join(path.read_text() for path in folder.glob("*.log"))

        command = f"{program} -p {name} -c nginx.conf -e main.log"
        with background(command, folder, environment(folder), folder / "output.log") as process:
            until(lambda: process.poll() is not None or call("/health", method="GET").status_code)
            assert process.poll() is None, logs()
            yield SimpleNamespace(
                url=url, port=port, plain=plain, certificate=certificate, call=call, logs=logs
            )


@contextmanager
def behind_nginx(folder, **variables):
    removing("linear").save(folder / "m")
    with Database(f"sqlite:///{folder}/queue.db", create=True) as database, Receiver() as forum:
        options = f"--queue {database.url} --audit-rate 100% --discourse {forum.url}"
        with serving("m", folder, options, **SECRETS, **variables) as server, nginx(server.url) as proxy:
            proxy.server, proxy.site = server, bearer(add_account(database, "site", "site"))
            proxy.moderator = add_account(database, "one")
            yield proxy


@pytest.fixture(scope="module")
def proxy(tmp_path_factory):
    with behind_nginx(tmp_path_factory.mktemp("served"), MODSIFT_API_KEY=KEY) as running:
        yield running


def test_scoring_needs_the_key_and_tls(proxy):
    body = {"texts": [RUDE], "trial": True}
    assert proxy.call("/v1/score", body, headers=bearer(KEY)).json()["results"][0]["action"] == "remove"
    assert proxy.call("/v1/score", body).status_code == 401
    assert proxy.call("/metrics", method="GET").status_code == 401
    reply = requests.post(
        f"http://127.0.0.1:{proxy.plain}/v1/score", json=body, headers=bearer(KEY), timeout=60
    )
    assert reply.status_code == 403


def test_googles_client_stays_on_https(proxy):
    document = f"{proxy.url}/$discovery/rest?version=v1alpha1"
    options = {"developerKey": KEY, "discoveryServiceUrl": document, "static_discovery": False}
    http = httplib2.Http(ca_certs=proxy.certificate)
    with discovery.build("commentanalyzer", "v1alpha1", http=http, **options) as client:
        body = {"comment": {"text": RUDE}, "requestedAttributes": {"TOXICITY": {}}, "doNotStore": True}
        request = client.comments().analyze(body=body)
        assert request.uri.startswith(f"{proxy.url}/")
        assert request.execute()["attributeScores"]["TOXICITY"]["summaryScore"]["value"] > 0.5


def test_a_server_with_no_key_serves_only_its_accounts(browser, tmp_path):
    with behind_nginx(tmp_path) as proxy:
        body = {"texts": [RUDE], "trial": True}
        assert proxy.server.post("/v1/score", body).ok
        for path in ("/v1/score", "/v1/moderations", "/v1alpha1/comments:analyze", "/v1/reports"):
            assert proxy.call(path, body, headers={"X-Forwarded-For": ""}).status_code == 401
        assert "MODSIFT_API_KEY" in proxy.call("/v1/score", body, headers=bearer("any")).text
        assert proxy.call("/metrics", method="GET").status_code == 401
        assert proxy.call("/health", method="GET").json() == {"status": "ok"}

        assert (
            proxy.call("/v1/comments/1", {"text": FINE}, "PUT", headers=proxy.site).json()["action"]
            == "allow"
        )
        tab = opened(browser, f"{proxy.url}/review", ignore_https_errors=True)
        tab.get_by_label("Your key").fill(proxy.moderator)
        tab.get_by_role("button", name="Sign in").click()
        expect(tab.locator("#text")).to_have_text(FINE)
        tab.locator("#remove").click()
        until(
            lambda: proxy.call("/v1/comments/1", None, "GET", headers=proxy.site).json()["action"] == "remove"
        )


@pytest.mark.parametrize("id", ["t/1//2", "a/../b", "50% off?a=b#c", "%2F", "é 🙂", "7/appeal"])
def test_an_id_arrives_as_it_was_sent(proxy, id):
    path = f"/v1/comments/{quote(id, safe='')}"
    reply = proxy.call(path, {"text": RUDE}, "PUT", headers=proxy.site).json()
    assert reply["id"] == id
    assert proxy.server.get(path, headers=proxy.site).json() == reply


def test_the_limit_on_a_body_is_the_servers(proxy):
    body, most = json.dumps({"texts": [FINE], "trial": True}), ServeSettings().max_body
    assert proxy.call("/v1/score", data=body.ljust(most), headers=bearer(KEY)).ok
    assert proxy.call("/v1/score", data=body.ljust(most + 1), headers=bearer(KEY)).status_code == 413


def test_signed_requests_pass_unchanged(proxy):
    def signed(path, header, message, **headers):
        body = json.dumps(message, indent=2, ensure_ascii=False).encode()
        headers[header] = f"sha256={hmac.new(b'secret', body, 'sha256').hexdigest()}"
        assert proxy.call(path, data=body + b" ", headers=headers).status_code == 401
        return proxy.call(path, data=body, headers=headers).json()

    text = f"{RUDE} 🙂"
    assert signed("/v1/coral", "X-Coral-Signature", {"comment": {"body": text}})["status"] == "REJECTED"
    event, post = {"X-Discourse-Event": "post_created"}, {"post": {"id": 1, "raw": text}}
    assert signed("/v1/discourse", "X-Discourse-Event-Signature", post, **event)["action"] == "remove"


def test_a_connection_may_idle_for_as_long_as_the_server_allows(proxy):
    context, sockets = ssl.create_default_context(cafile=proxy.certificate), set()
    with closing(HTTPSConnection("127.0.0.1", proxy.port, context=context)) as connection:
        for _ in range(2):
            connection.request("GET", "/health")
            sockets.add(connection.sock)
            with connection.getresponse() as reply:
                assert (reply.headers["Keep-Alive"], bool(reply.read())) == (f"timeout={IDLE_SECONDS}", True)
    assert len(sockets) == 1


def test_no_log_has_a_key(proxy):
    path = f"/v1/score?key={KEY}"
    assert proxy.call(path, {"texts": [FINE], "trial": True}, headers={"Referer": proxy.url + path}).ok
    # nginx warns of a body that it keeps in a file, of one that is too large, and of a dead server.
    assert proxy.call(path, data=" " * 100_000).status_code == 400
    assert proxy.call(path, data=" " * 17_000_000).status_code == 413
    assert requests.get(f"http://127.0.0.1:{proxy.plain}{path}", timeout=60).status_code == 403
    until(lambda: '"GET /v1/score" 403' in proxy.logs())
    with nginx(f"127.0.0.1:{free_ports(1)[0]}") as alone:
        assert alone.call(path).status_code == 502
        until(lambda: '"POST /v1/score" 502' in alone.logs())
        assert KEY not in proxy.logs() + alone.logs()
