import pytest

from veri_desktop.domain.errors import Invalid
from veri_desktop.judge.endpoint import Endpoint


@pytest.mark.parametrize(
    ("address", "key", "words"),
    [
        ("localhost:8080", "", "must look like"),
        ("http://localhost:port/v1", "", "must look like"),
        ("https://me:secret@models.test/v1", "", "cannot hold a password"),
        ("https://models.test/v1?key=secret", "", "cannot hold a password"),
        ("http://models.test/v1", "secret", "only over https"),
        ("https://models.test/v1", "sec\nret", "Copy it again"),
    ],
)
def test_an_address_that_is_wrong_or_would_leak_a_key_is_refused(address, key, words):
    with pytest.raises(Invalid, match=words) as refusal:
        Endpoint.checked(address, "small", key)
    assert "secret" not in str(refusal.value)


def test_openais_key_is_not_offered_to_other_hosts(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    monkeypatch.delenv("VERI_JUDGE_API_KEY", raising=False)
    other = Endpoint.checked("https://models.test/v1/chat/completions/", "small")
    assert (other.key, other.url) == ("", "https://models.test/v1/chat/completions")
    assert "leaves this computer" in other.destination
    own = Endpoint.checked("https://api.openai.com/v1", "small")
    assert own.key == "secret"
    assert "secret" not in repr(own)
