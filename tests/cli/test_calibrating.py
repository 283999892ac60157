import gc
import json
import sys
from html.parser import HTMLParser

import pytest

from tests.support.calibrating import (
    JUDGE,
    JUDGED,
    PEOPLE,
    PROMPT,
    item_number,
    model_endpoint,
    scored,
    verdict,
)
from tests.support.importing import write_lines
from veri_desktop.cli.main import main


@pytest.fixture
def run(monkeypatch, capsys):
    """Runs a command line, and gives what it printed. Words after the first may hold spaces."""

    def run(line, *words, code=0):
        monkeypatch.setattr(sys, "argv", ["veri-desktop", *line.split(), *map(str, words)])
        with pytest.raises(SystemExit) as ending:
            main()
        out, err = capsys.readouterr()
        assert (ending.value.code or 0) == code, out + err
        return json.loads(out) if "--json" in line else out + err

    yield run
    gc.enable()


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
def test_pandalms_figures(run, samples, published, name):
    expected = published[name]
    run("score-configs create pref --type categorical --labels 1,2,tie")
    people = " ".join(f"--human-score pref=annotator{n}" for n in (1, 2, 3))
    run(f"import {people} --judge-score pref=judge", samples / name)
    found = run("agreement pref --json")
    assert_matches(found["judge"], expected["human_vs_judge"])
    assert round(found["reviewers"]["alpha"], 4) == expected["annotators_alpha_nominal"]
    assert len(found["reviewers"]["pairs"]) == 3
    for pair in found["reviewers"]["pairs"]:
        assert_matches(pair, expected[f"{pair['a']}_vs_{pair['b']}"])
    if second := expected.get("human_vs_judge_pandalm_7b"):
        run("import --judge-score pref=judge_pandalm_7b", samples / name)
        assert_matches(run("agreement pref --json --judge judge_pandalm_7b")["judge"], second)


@pytest.mark.parametrize(
    ("level", "options"),
    [
        ("nominal", "categorical --labels 1,2,3,4,5"),
        ("ordinal", "categorical --labels 1,2,3,4,5 --ordered"),
        ("interval", "numeric --min 1 --max 5"),
    ],
)
def test_krippendorffs_alphas(run, samples, published, level, options):
    run(f"score-configs create code --type {options}")
    people = " ".join(f"--human-score code={name}" for name in "ABCD")
    run(f"import --id-field unit {people}", samples / "krippendorff-example.csv")
    alpha = run("agreement code --json")["reviewers"]["alpha"]
    assert round(alpha, 4) == published["krippendorff-example.csv"][f"alpha_{level}"]


def test_hannas_correlations(run, samples, published, tmp_path):
    name = "hanna-coherence-scores.csv"
    run("score-configs create coherence --type numeric --min 1 --max 5")
    run("import --human-score coherence=human --judge-score coherence=judge", samples / name)
    judge, expected = (
        run("agreement coherence --json --html", tmp_path / "r.html")["judge"],
        published[name]["human_vs_judge"],
    )
    assert {figure: round(judge[figure], 4) for figure in expected} == expected
    assert "<circle" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_the_warning_fails_a_build_only_when_asked(run, workspace):
    scored(workspace, PEOPLE, JUDGE)
    assert run("agreement policy").startswith("Do not rely on this judge yet.")
    assert "75.00%, below 80.00%" in run("agreement policy --fail-below 0.8", code=3)
    run("agreement policy --fail-below 0.75")
    run("score-configs create empty --type boolean")
    assert "takes 10 shared items" in run("agreement empty --fail-below 0.5", code=3)
    run("score-configs create words --type text")
    assert "free text" in run("agreement words", code=1)


def test_the_report_holds_users_text_as_text_and_loads_nothing(run, tmp_path):
    text = '<script src="x.js"></script><img src=x> & 世界'
    rows = [
        {"id": n, "input": text, "output": n, "by": "<i>", "judge": "b", "judge_reason": text}
        for n in range(12)
    ]
    run("score-configs create <b> --type categorical --labels <i>,b")
    run(
        "import --human-score <b>=by --judge-score <b>=judge",
        write_lines(tmp_path / "a.jsonl", rows),
    )
    run("agreement <b> --html", tmp_path / "report.html")
    tags, attributes, words, parser = set(), set(), [], HTMLParser()
    parser.handle_starttag = lambda tag, pairs: (tags.add(tag), attributes.update(dict(pairs)))
    parser.handle_data = words.append
    parser.feed((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert not tags & {"script", "img", "i", "link"}
    assert not attributes & {"src", "href"}
    assert {text, "Do not rely on this judge yet.", "People: <i>"} <= set(words)


def test_the_loop_of_running_reading_and_revising(run, workspace, tmp_path):
    scored(workspace, PEOPLE)

    def respond(body):
        revised = "Strictly" in body["messages"][0]["content"]
        return verdict((PEOPLE if revised else JUDGE)[item_number(body)])

    with model_endpoint(respond) as server:
        judge = f"judge run policy --endpoint {server.address} --model small"
        assert "no prompt yet" in run(judge, code=1)
        assert "Saved policy@2" in run("judge prompt policy --prompt", PROMPT)
        assert "Nothing was sent" in run(judge, code=1)
        assert "answer 0" in run(f"{judge} --dry-run")
        assert not server.requests
        assert "Stored 120 verdicts" in run(f"{judge} --yes")

        held = run("agreement policy --json --labels held-out")["judge"]
        listed = run("judge disagreements policy --json")
        assert len(listed) == 30 - (held["n"] - held["agree"])
        assert len(run("judge disagreements policy --json --with-held-out")) == 30
        run("judge mark policy", listed[0]["external_id"], "rubric-unclear")
        assert "do not differ" in run("judge mark policy req_0 judge-wrong", code=1)
        sent = run(
            "judge disagreements policy --cause rubric-unclear --to-queue again --to-dataset hard"
        )
        assert "Added 1 item to “again”.\nAdded 1 row to “hard”." in sent

        (tmp_path / "prompt.txt").write_text(f"Strictly. {PROMPT}")
        run("judge prompt policy --prompt-file", tmp_path / "prompt.txt")
        run(f"{judge} --all --yes")
    assert [
        (v["version"], v["fixed"], v["broken"]) for v in run("judge versions policy --json")
    ] == [(2, None, None), (3, 30, 0)]
    assert len(run("judge disagreements policy --json --changed fixed")) == len(listed)
    assert run("agreement policy --json")["judge"]["n"] == 120


def test_settling(run, workspace):
    scored(workspace, {"ana": [True, True], "ben": [True, False]}, [True, False], JUDGED)
    assert "ana: pass, ben: fail" in run("judge disputes policy")
    assert "takes true or false" in run("judge settle policy req_1 perhaps", code=1)
    run("judge settle policy req_1 fail")
    assert run("agreement policy --json")["judge"]["agree"] == 2
    run("judge settle policy req_1 --undo")
    assert run("agreement policy --json")["judge"]["ties"] == 1
