from tests.support.calibrating import (
    JUDGE,
    PEOPLE,
    PROMPT,
    item_number,
    model_endpoint,
    scored,
    verdict,
)


def test_the_loop_of_running_reading_and_revising(veri, workspace, tmp_path):
    scored(workspace, PEOPLE)

    def respond(body):
        revised = "Strictly" in body["messages"][0]["content"]
        return verdict((PEOPLE if revised else JUDGE)[item_number(body)])

    with model_endpoint(respond) as server:
        judge = f"judge run policy --endpoint {server.address} --model small"
        assert "no prompt yet" in veri(judge, fails=1)
        assert "Saved policy@2" in veri("judge prompt policy --prompt", PROMPT)
        assert "Nothing was sent" in veri(judge, fails=1)
        assert "answer 0" in veri(f"{judge} --dry-run")
        assert not server.requests
        assert "Stored 120 verdicts" in veri(f"{judge} --yes")

        held = veri("agreement policy --json --labels held-out")["judge"]
        listed = veri("judge disagreements policy --json")
        assert len(listed) == 30 - (held["n"] - held["agree"])
        assert len(veri("judge disagreements policy --json --with-held-out")) == 30
        veri("judge mark policy", listed[0]["external_id"], "rubric-unclear")
        assert "do not differ" in veri("judge mark policy req_0 judge-wrong", fails=1)
        sent = veri(
            "judge disagreements policy --cause rubric-unclear --to-queue again --to-dataset hard"
        )
        assert "Added 1 item to “again”.\nAdded 1 row to “hard”." in sent

        (tmp_path / "prompt.txt").write_text(f"Strictly. {PROMPT}")
        veri("judge prompt policy --prompt-file", tmp_path / "prompt.txt")
        veri(f"{judge} --all --yes")
    assert [
        (v["version"], v["fixed"], v["broken"]) for v in veri("judge versions policy --json")
    ] == [(2, None, None), (3, 30, 0)]
    assert len(veri("judge disagreements policy --json --changed fixed")) == len(listed)
    assert veri("agreement policy --json")["judge"]["n"] == 120
