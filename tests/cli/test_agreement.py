import json
from html.parser import HTMLParser

import pytest

from tests.support.calibrating import (
    JUDGE,
    PEOPLE,
    scored,
)
from tests.support.importing import write_lines


@pytest.fixture
def published(samples):
    return json.loads((samples / "agreement.json").read_text())


def assert_matches(ours, theirs):
    assert (ours["n"], ours["agree"]) == (theirs["n"], theirs["agree"])
    assert (round(ours["agreement"] * 100, 2), round(ours["kappa"], 4)) == (
        theirs["percent"],
        theirs["kappa"],
    )


@pytest.mark.parametrize("name", ["pandalm-all-labels.csv", "pandalm-human-vs-judge.jsonl"])
def test_pandalms_figures(veri, samples, published, name):
    expected = published[name]
    veri("score-configs create pref --type categorical --labels 1,2,tie")
    people = " ".join(f"--human-score pref=annotator{n}" for n in (1, 2, 3))
    veri(f"import {people} --judge-score pref=judge", samples / name)
    found = veri("agreement pref --json")
    assert_matches(found["judge"], expected["human_vs_judge"])
    assert round(found["reviewers"]["alpha"], 4) == expected["annotators_alpha_nominal"]
    assert len(found["reviewers"]["pairs"]) == 3
    for pair in found["reviewers"]["pairs"]:
        assert_matches(pair, expected[f"{pair['a']}_vs_{pair['b']}"])
    if second := expected.get("human_vs_judge_pandalm_7b"):
        veri("import --judge-score pref=judge_pandalm_7b", samples / name)
        assert_matches(veri("agreement pref --json --judge judge_pandalm_7b")["judge"], second)


@pytest.mark.parametrize(
    ("level", "options"),
    [
        ("nominal", "categorical --labels 1,2,3,4,5"),
        ("ordinal", "categorical --labels 1,2,3,4,5 --ordered"),
        ("interval", "numeric --min 1 --max 5"),
    ],
)
def test_krippendorffs_alphas(veri, samples, published, level, options):
    veri(f"score-configs create code --type {options}")
    people = " ".join(f"--human-score code={name}" for name in "ABCD")
    veri(f"import --id-field unit {people}", samples / "krippendorff-example.csv")
    alpha = veri("agreement code --json")["reviewers"]["alpha"]
    assert round(alpha, 4) == published["krippendorff-example.csv"][f"alpha_{level}"]


def test_hannas_correlations(veri, samples, published, tmp_path):
    name = "hanna-coherence-scores.csv"
    veri("score-configs create coherence --type numeric --min 1 --max 5")
    veri("import --human-score coherence=human --judge-score coherence=judge", samples / name)
    judge, expected = (
        veri("agreement coherence --json --html", tmp_path / "r.html")["judge"],
        published[name]["human_vs_judge"],
    )
    assert {figure: round(judge[figure], 4) for figure in expected} == expected
    assert "<circle" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_the_warning_fails_a_build_only_when_asked(veri, workspace):
    scored(workspace, PEOPLE, JUDGE)
    assert veri("agreement policy").startswith("Do not rely on this judge yet.")
    assert "75.00%, below 80.00%" in veri("agreement policy --fail-below 0.8", fails=3)
    veri("agreement policy --fail-below 0.75")
    veri("score-configs create empty --type boolean")
    assert "takes 10 shared items" in veri("agreement empty --fail-below 0.5", fails=3)
    veri("score-configs create words --type text")
    assert "free text" in veri("agreement words", fails=1)


def test_the_report_holds_users_text_as_text_and_loads_nothing(veri, tmp_path):
    text = '<script src="x.js"></script><img src=x> & 世界'
    rows = [
        {"id": n, "input": text, "output": n, "by": "<i>", "judge": "b", "judge_reason": text}
        for n in range(12)
    ]
    veri("score-configs create <b> --type categorical --labels <i>,b")
    veri(
        "import --human-score <b>=by --judge-score <b>=judge",
        write_lines(tmp_path / "a.jsonl", rows),
    )
    veri("agreement <b> --html", tmp_path / "report.html")
    tags, attributes, words, parser = set(), set(), [], HTMLParser()
    parser.handle_starttag = lambda tag, pairs: (tags.add(tag), attributes.update(dict(pairs)))
    parser.handle_data = words.append
    parser.feed((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert not tags & {"script", "img", "i", "link"}
    assert not attributes & {"src", "href"}
    assert {text, "Do not rely on this judge yet.", "People: <i>"} <= set(words)
