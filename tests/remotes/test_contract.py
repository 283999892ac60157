"""What every remote must do."""

from collections import Counter

import pytest

from tests.support.network import team
from tests.support.remotes import (
    LangfuseSite,
    PhoenixSite,
    VeriSite,
    comment,
    contents,
    drain,
    listening,
    losing_replies,
)
from veri_desktop.domain.errors import Conflict
from veri_desktop.remotes.http import SignedOut
from veri_desktop.remotes.kinds import KINDS
from veri_desktop.store import outbox, sending
from veri_desktop.sync import connecting, engine
from veri_desktop.sync.link import Link

SITES = [
    "veri ours",
    "veri plain",
    *(
        pytest.param(f"langfuse {version}", marks=pytest.mark.langfuse)
        for version in ("3.150.0", "3.200.0", "4.16.0", "4.59.0")
    ),
    pytest.param("phoenix real", marks=pytest.mark.phoenix),
]
WORDS = {"note": "A note, 世界", "correction": "A better answer"}


@pytest.fixture(params=SITES)
def site(request, exits, start_langfuse, tmp_path, clock):
    kind, variant = request.param.split()
    if kind == "veri":
        server = exits.enter_context(team(tmp_path, clock, plain=variant == "plain"))
        server.network.gives_another = True
        return VeriSite(server, 4)
    if kind == "langfuse":
        return LangfuseSite(start_langfuse(variant), 4)
    return PhoenixSite(request.getfixturevalue("phoenix"), 4)


@pytest.fixture
def laptop(site, laptop_of):
    laptop = laptop_of(site)
    assert laptop.take(3).granted == 3
    return laptop


def review_in_full(site, laptop):
    laptop.review(answers=site.answers, dataset=site.dataset, **WORDS)
    if laptop.connection.can("comments"):
        comment(laptop, contents(laptop)[0], "A remark")


def assert_there_once(site, laptop):
    assert (laptop.status.unsent, laptop.refused) == (0, [])
    assert Counter(site.scores(0)) == Counter(site.answers)
    words = site.words(0)
    assert [words.count(text) for text in WORDS.values()] == [1, 1]
    assert words.count("A remark") == laptop.connection.can("comments")
    (row,) = site.rows()
    assert "question 1" in row
    assert "A better answer" in row


def test_every_kind_is_here():
    assert {site.kind for site in (VeriSite, LangfuseSite, PhoenixSite)} == set(KINDS)


def test_pull_brings_the_rubric_and_each_item_once(site, laptop):
    pins = laptop.queue().pins
    assert all(pin.spec.accepts(answer) for pin, answer in zip(pins, site.answers, strict=True))
    assert laptop.take(3).granted == 1
    parts = [target.read() for target in contents(laptop)]
    assert [(p.input, p.output) for p in parts] == [
        (f"question {n}", f"answer {n}") for n in range(1, 5)
    ]
    assert [target.external_id for target in contents(laptop)] == site.ids


def test_reviewing_needs_no_network_and_outlasts_a_restart(site, laptop):
    requests = []
    with listening(laptop, requests.append):
        flow = laptop.review(answers=site.answers)
        laptop.review(flow, answers=site.answers)
    laptop.restart()
    assert (requests, laptop.status.waiting, site.scores(0)) == ([], 2, [])
    drain(laptop)
    assert [len(site.scores(place)) for place in range(4)] == [3, 3, 0, 0]


def test_push_delivers_all_of_a_review(site, laptop):
    review_in_full(site, laptop)
    drain(laptop)
    assert_there_once(site, laptop)


def test_lost_replies_duplicate_nothing(site, laptop):
    review_in_full(site, laptop)
    with losing_replies(laptop):
        laptop.try_sync()
        assert laptop.status.connection.state == "offline"
        assert laptop.status.unsent
        for _ in range(8):
            laptop.try_sync()
    assert_there_once(site, laptop)


def test_a_replay_after_a_crash_duplicates_nothing(site, laptop, monkeypatch):
    review_in_full(site, laptop)
    settle, crashed = sending.settle, set()

    def crash_before_each_delivery_is_recorded(tx, outcomes):
        if fresh := {(e.sequence, type(result)) for e, result in outcomes} - crashed:
            crashed.update(fresh)
            raise KeyboardInterrupt
        settle(tx, outcomes)

    monkeypatch.setattr(sending, "settle", crash_before_each_delivery_is_recorded)
    for _ in range(6):
        try:
            laptop.sync()
        except KeyboardInterrupt:
            laptop.restart()
    assert crashed
    assert_there_once(site, laptop)


def test_a_deleted_target_keeps_its_review_and_holds_up_nothing(site, laptop):
    flow = laptop.review(answers=site.answers, dataset=site.dataset, **WORDS)
    laptop.review(flow, answers=site.answers)
    site.delete(0)
    drain(laptop)
    (refused,) = laptop.refused
    assert (refused.external_id, refused.review.note) == (site.ids[0], WORDS["note"])
    assert list(refused.answers.values()) == list(site.answers)
    assert refused.cause == ("dataset" if site.kind == "veri" else "gone")
    assert (site.scores(0), len(site.scores(1)), site.rows()) == ([], 3, [])


def test_a_bad_key_is_named_and_loses_nothing(site, laptop):
    with pytest.raises(SignedOut, match="did not accept the key"):
        connecting.connect(laptop.database, connecting.Login(site.kind, site.url, site.wrong))
    review_in_full(site, laptop)
    with Link(laptop.database, laptop.connection, site.wrong) as link, pytest.raises(SignedOut):
        engine.sync_once(link)
    assert (laptop.status.connection.state, laptop.refused) == ("signed_out", [])
    drain(laptop)
    assert_there_once(site, laptop)


def test_undo_after_sending_takes_the_review_back(site, laptop):
    flow = laptop.review(answers=site.answers, **WORDS)
    drain(laptop)
    if not laptop.connection.can("amend"):
        with pytest.raises(Conflict, match="is final"):
            flow.undo()
        return
    flow.undo()
    drain(laptop)
    assert site.scores(0) == []
    laptop.review(flow, answers=("Bad", *site.answers[1:]))
    drain(laptop)
    assert Counter(site.scores(0)) == Counter(("Bad", *site.answers[1:]))
    assert laptop.status.unsent == 0


def test_a_row_with_no_review_arrives_once_and_keeps_its_digits(site, laptop):
    row = '{"input": {"order": 9007199254740993}, "expected": "Shipped", "metadata": {}}'
    with laptop.database.write() as tx:
        outbox.add_row(tx, contents(laptop)[0].id, site.dataset, row)
    with losing_replies(laptop):
        for _ in range(4):
            laptop.try_sync()
    assert ["9007199254740993" in each for each in site.rows()] == [True]
    assert laptop.status.unsent == 0
