from pathlib import Path

import pytest

from tests.support.families import otlp_request, otlp_span
from tests.support.importing import write_lines
from tests.support.stock import ids
from veri_desktop.domain.filters import TraceFilter
from veri_desktop.formats.importing import ImportOptions, import_file
from veri_desktop.formats.otlp import traces_in
from veri_desktop.store import browsing, bulk, search, traces
from veri_desktop.store.workspace import open_workspace


def test_search_finds_the_same_in_any_script_with_or_without_the_index(db, stocked):
    searches = {"refun item-007": [0], "efund": [], '"refund for"': [0], '"for refund"': []}
    searches |= {
        "发票": [1],
        "票": [1],
        "票发": [],
        "john": [1],
        "straße üNÏ abc": [2],
        "كتاب": [3],
    }
    searches |= {"दुनिया": [4], "two été": [5], "%": [6], "🎉": [6], "ต้อน": [7], '"': []}
    searches |= {"secret": [], "verdict": [], "input": [], "NEAR(a* OR": [], "\0\ud83d": []}
    for _ in range(2):
        found = {typed: ids_for(db, typed) for typed in searches}
        assert found == searches
        search.update_index(db)
        assert search.backlog(db) == 0


def ids_for(db, typed):
    wanted = TraceFilter.model_construct(search=typed)
    return [int(row.external_id) for row in browsing.page(db, wanted)]


@pytest.mark.parametrize("typed", ["", "all"])
def test_pages_give_each_match_once_across_the_edge_of_the_index(
    db, stocked, tmp_path, monkeypatch, typed
):
    monkeypatch.setattr(browsing, "_FIRST_CANDIDATES", 2)
    search.update_index(db)
    later = [{"id": n, "input": "all"} for n in range(30, 35)]
    import_file(db, write_lines(tmp_path / "b.jsonl", later), None, ImportOptions())
    seen = []
    while page := browsing.page(db, TraceFilter(search=typed), seen[-1].id if seen else None, 4):
        seen += page
    assert [int(row.external_id) for row in seen] == list(range(34, -1, -1))


def test_the_index_follows_new_spans_and_survives_abandoned_batches(workspace):
    def send(span_id, text, trace="1"):
        span = otlp_span(span_id, attributes={"input.value": text}, trace=trace)
        with workspace.write() as tx:
            traces.merge(tx, traces_in(otlp_request(span)))

    send("a", "early")
    with bulk.batch(workspace, None) as batch, batch.pacer.step() as tx:
        batch.add_targets(tx, [traces._trace(traces_in(otlp_request(otlp_span("x")))[0])])
    search.update_index(workspace)
    send("b", "late")
    send("a", "other", trace="2")
    for _ in range(2):
        assert (ids(workspace, search="early late"), ids(workspace, search="other")) == ([1], [2])
        search.update_index(workspace)


def test_an_index_left_by_another_workspace_is_not_believed(tmp_path):
    for word in ("first", "second"):
        db = open_workspace(tmp_path / "w.sqlite3")
        path = write_lines(tmp_path / "a.jsonl", [{"id": 1, "input": word}])
        import_file(db, path, None, ImportOptions())
        assert ids(db, search=word) == [1]
        search.update_index(db)
        assert ids(db, search=word) == [1]
        db.close()
        Path(db.location).unlink()


def test_the_start_of_a_word_finds_the_same_however_many_words_share_it(workspace, tmp_path):
    words = [f"{start}{n}" for start in ("ab", "é", "abz") for n in range(23)] + ["ab", "aa", "ac"]
    records = [{"id": n, "input": word} for n, word in enumerate(words)]
    import_file(workspace, write_lines(tmp_path / "a.jsonl", records), None, ImportOptions())
    search.update_index(workspace)
    for start in ("a", "ab", "ab1", "ab2", "ab22", "ab222", "abz", "abz1", "é", "é1", "zz"):
        wanted = [n for n, word in enumerate(words) if word.startswith(start)]
        assert ids_for(workspace, start) == wanted[::-1], start
