import json
import stat

import keyring
import pytest
import trustme
from keyring.backend import KeyringBackend

from tests.support.clock import Clock
from tests.support.network import team
from tests.support.postgres import free_port
from tests.support.server import server_process
from veri_desktop.domain.errors import Conflict, Invalid, VeriError
from veri_desktop.remotes import kinds
from veri_desktop.store import connections, queues
from veri_desktop.sync import connecting, keys
from veri_desktop.sync.connecting import Login

VERI = kinds.KINDS["veri"]


@pytest.fixture
def keychain():
    held = {}

    class InMemory(KeyringBackend):
        priority = 0

        def get_password(self, service, name):
            return held.get(name)

        def set_password(self, service, name, password):
            held[name] = password

        def delete_password(self, service, name):
            del held[name]

    before = keyring.get_keyring()
    keyring.set_keyring(InMemory())
    yield held
    keyring.set_keyring(before)


def files_holding(folder, text):
    return [
        path for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()
    ]


def test_the_key_goes_in_the_keychain_and_nowhere_else(server, workspace, home, keychain):
    key = {"key": server.key("ana")}
    made = connecting.connect(workspace, Login("veri", server.url, key, allow_file=True))
    assert (made.key_place, keys.load(workspace, made)) == ("keychain", key)
    assert files_holding(home, key["key"]) == []
    connecting.disconnect(workspace, made.id, erase=False)
    assert keychain == {}


def test_with_no_keychain_it_is_saved_only_on_request(server, workspace, home):
    key = {"key": server.key("ana")}
    made = connecting.connect(workspace, Login("veri", server.url, key))
    assert (made.key_place, keys.load(workspace, made)) == ("run", None)
    assert files_holding(home, key["key"]) == []
    again = connecting.connect(workspace, Login("veri", server.url + "/v1/", key, allow_file=True))
    (file,) = files_holding(home, key["key"])
    assert (again.id, stat.S_IMODE(file.stat().st_mode)) == (made.id, 0o600)
    other = connecting.connect(workspace, Login("veri", server.url, {"key": server.key("bo")}))
    assert (made.name, other.name) == ("localhost", "localhost-2")


def test_a_found_key_is_offered_only_to_its_own_address(monkeypatch, tmp_path):
    monkeypatch.setenv("VERI_API_KEY", "vk_env")
    assert VERI.offer_for("https://a.example") is None
    monkeypatch.setenv("VERI_API_URL", "https://A.example:443/")
    saved = (
        'active_profile = "w"\n[profiles.w]\napi_key = "vk_saved"\napi_url = "https://b.example"'
    )
    (tmp_path / "veri.toml").write_text(saved)
    assert VERI.offer_for("https://a.example").credentials == {"key": "vk_env"}
    assert VERI.offer_for("b.example").credentials == {"key": "vk_saved"}
    for other in ("http://a.example", "https://a.example:8443", "https://a.example.b.example"):
        assert VERI.offer_for(other) is None


@pytest.mark.parametrize(
    ("typed", "address", "needs_consent"),
    [
        (" Review.Example.com/ ", "https://review.example.com", False),
        ("localhost:8000", "http://localhost:8000", False),
        ("http://[::1]:8000/v1", "http://[::1]:8000", False),
        ("HTTP://review.example/team", "http://review.example/team", True),
        ("http://127.0.0.1.example", "http://127.0.0.1.example", True),
    ],
)
def test_addresses_as_people_type_them(typed, address, needs_consent):
    assert kinds.checked_address(typed) == address
    assert kinds.needs_consent(address) == needs_consent


@pytest.mark.parametrize(
    "typed", ["", "ftp://a", "https://a b", "https://k@a", "a:port", "https://["]
)
def test_what_is_not_an_address(typed):
    with pytest.raises(Invalid):
        kinds.checked_address(typed)


def test_plain_http_is_refused_before_any_request(workspace, monkeypatch):
    monkeypatch.setattr(connecting, "_hello", lambda *_: pytest.fail("It went ahead."))
    with pytest.raises(Invalid, match="unencrypted"):
        connecting.connect(workspace, Login("veri", "http://review.example", {"key": "vk_1"}))


def test_each_problem_is_named_and_nothing_is_kept(server, workspace, tmp_path):
    def problem(url=server.url, key=None):
        with pytest.raises(VeriError) as raised:
            connecting.connect(workspace, Login("veri", url, {"key": key or server.key("ana")}))
        return str(raised.value)

    assert "could not be reached" in problem(f"http://127.0.0.1:{free_port()}")
    assert "does not speak https" in problem(server.url.replace("http", "https"))
    assert "has no Veri API" in problem(server.url + "/wrong")
    assert "did not accept the key" in problem(key="vk_wrong")
    assert "no key has" in problem(key="vk_é")
    assert "an app’s" in problem(key=server.key("bot", "app"))
    server.network.once("portal", "/me")
    assert "answered with a web page" in problem()
    with team(tmp_path / "other", Clock()) as other:
        away = [(b"location", f"{other.url}/v1/me".encode())]
        server.network.fault = lambda *_: (307, b"", b"text/plain", away)
        assert "redirects to" in problem()
        assert other.network.requests == []
    with workspace.read() as tx:
        assert connections.listing(tx) == []


def test_the_system_s_certificates_decide(workspace, tmp_path, monkeypatch):
    authority, pem = trustme.CA(), tmp_path / "server.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    options = ("--tls-cert", str(pem), "--tls-key", str(pem))
    with server_process(tmp_path / "team.sqlite3", *options, scheme="https") as server:
        login = Login("veri", server.url, {"key": server.key("ana")})
        with pytest.raises(VeriError, match="does not trust the certificate"):
            connecting.connect(workspace, login)
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert connecting.connect(workspace, login).state == "online"


@pytest.mark.parametrize("erase", [False, True])
def test_removing_never_drops_unsent_work_and_can_erase(connect, tmp_path, erase):
    ana = connect()
    ana.take(3)
    ana.review(note="A private note", correction="Better", dataset="golden", comment="Private too")
    with pytest.raises(Conflict, match="2 changes have not reached team"):
        connecting.disconnect(ana.database, ana.connection.id, erase)
    connecting.disconnect(ana.database, ana.connection.id, erase, tmp_path / "unsent.jsonl")
    lines = map(json.loads, (tmp_path / "unsent.jsonl").read_text().splitlines())
    assert [line.get("note") or line["comment"] for line in lines] == [
        "A private note",
        "Private too",
    ]
    for text in ("question 1", "question 3", "A private note", "Private too"):
        assert bool(files_holding(tmp_path / "ana", text)) != erase
    with ana.database.read() as tx:
        assert len(queues.summaries(tx, include_archived=True)) == (0 if erase else 1)
    assert connect().queue().name == "refunds"
