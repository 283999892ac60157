from hypothesis import given
from hypothesis import strategies as st

from veri_desktop.remotes import tracing


@given(st.lists(st.text(max_size=200), max_size=300))
def test_batches_hold_each_id_once_and_fit_an_address(ids):
    found = list(tracing.batches(ids))
    assert [each for batch in found for each in batch] == list(dict.fromkeys(ids))
    assert all(len("&trace_ids=".join(map(tracing.quoted, batch))) < 6400 for batch in found)


@given(st.integers(1, 8), st.none() | st.integers(2, 10))
def test_a_search_reads_every_page_once_wherever_the_last_one_ended(pages, resume):
    def read(cursor):
        number = cursor or 1
        return [number] * (number <= pages), number + 1 if number < pages else None

    memo = {"cursor": resume}
    found = [row for rows in tracing.search(memo, read) for row in rows]
    assert (found[0], sorted(found), memo) == (1, list(range(1, pages + 1)), {})


def test_a_trace_too_large_to_keep_says_so(monkeypatch):
    monkeypatch.setattr("veri_desktop.domain.traces.MAX_RECORD_BYTES", 10)
    target = tracing.target_of("trace", "t1", [{"id": "t1", "observations": []}], "shop")
    assert (target.external_id, "cannot be shown" in target.content.read().input) == ("t1", True)
