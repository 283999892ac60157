import httpx
import pytest

from veri_desktop.remotes import http


@pytest.mark.parametrize("url", ["https://a..test", f"https://{'a' * 64}.test", "https://☃.test"])
def test_a_name_that_cannot_be_looked_up_is_refused_before_any_request(url):
    with pytest.raises(http.Unreachable, match="Check the address"):
        http.Http(url)


@pytest.mark.parametrize(
    ("wait", "seconds"),
    [("7", 7), ("Wed, 01 Jan 2025 00:01:00 GMT", 60), ("1735689630", 30), ("nan", 0), ("", 0)],
)
def test_a_wait_is_read_against_the_server_s_own_clock(wait, seconds):
    headers = {"date": "Wed, 01 Jan 2025 00:00:00 GMT", "retry-after": wait}
    assert http.seconds_in(httpx.Response(429, headers=headers), "retry-after") == seconds
