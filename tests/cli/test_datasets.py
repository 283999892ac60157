import json


def test_rows_change_and_a_snapshot_does_not(veri, stocked, tmp_path):
    veri("datasets add golden --request-id r0 --expected hello")
    veri("datasets add golden --request-id t --span-id c")
    veri("datasets snapshot golden --name v1")
    veri("""datasets supersede golden 1 --row '{"input": "a", "expected": 1.10}'""")
    veri("datasets remove golden 2")
    assert "1.10" in veri("datasets rows golden")
    assert veri("datasets list --json")[0]["rows"] == 1
    assert "1 row" in veri("datasets export golden -o p.jsonl --format preference --snapshot v1")
    assert json.loads((tmp_path / "p.jsonl").read_text())["rejected"][0]["content"] == "hi"
