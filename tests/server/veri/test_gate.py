import os
import subprocess

from tests.support.api import ok
from tests.support.calibrating import JUDGE, JUDGED, PEOPLE, scored
from tests.support.tools import veri_command

GATE = "/v1/models/support-bot/gate"


def test_veris_own_command_pins_a_judge_and_prints_the_warning(server, admin, tmp_path):
    scored(server.database, PEOPLE, spec=JUDGED)
    environment = os.environ | {
        "VERI_API_URL": server.url,
        "VERI_API_KEY": server.key("root"),
        "VERI_CONFIG_PATH": str(tmp_path / "veri.toml"),
        "NO_PROXY": "127.0.0.1",
        "COLUMNS": "250",
    }

    def gate(*options):
        command = [veri_command(), "models", "gate", "support-bot", *options]
        return subprocess.check_output(command, text=True, env=environment)

    assert "not configured" in gate()
    pinned = gate("--evaluator", "policy", "--threshold", "policy=0.9")
    assert "gate: ON" in pinned
    assert "policy@1 (threshold 0.9)" in pinned
    assert "warning" not in pinned
    for n, value in enumerate(JUDGE):
        score = {"evaluator": "policy", "target_type": "trace", "request_id": f"req_{n}"}
        ok(admin.post("/v1/scores", json=score | {"value": value}))
    assert "warning: policy@1 agrees with people on 75% of 120 shared targets" in gate()
    assert "gate: OFF" in gate("--off")


def test_a_change_is_checked_and_keeps_the_rest(server, admin, ana):
    scored(server.database, PEOPLE, PEOPLE, JUDGED)
    ok(admin.patch(GATE, json={"enabled": True, "evaluators": [{"evaluator_id": "policy"}]}))
    gate = ok(admin.patch(GATE, json={"trials": 3}))
    assert (gate["enabled"], gate["config"]["trials"]) == (True, 3)
    assert [(j["n"], j["agreement"], j["warning"]) for j in gate["judge_human_agreement"]] == [
        (120, 1, None)
    ]
    for change in (
        {"evaluators": [{"evaluator_id": "policy", "version": 2}]},
        {"evaluators": [{"evaluator_id": "policy"}] * 2},
        {"evaluators": [], "thresholds": {"policy": 0.5}},
        {"thresholds": {"policy": 2}},
    ):
        assert admin.patch(GATE, json=change).is_client_error
    assert ok(admin.get(GATE)) == gate
    assert ana.get(GATE).status_code == 403
