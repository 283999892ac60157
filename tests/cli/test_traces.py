import json


def test_finding_reading_and_commenting(veri, stocked):
    assert [row["external_id"] for row in veri("traces list --search raining --json")] == ["t"]
    veri("traces comment r0 'Look at this'")
    assert "Look at this" in veri("traces show r0")
    assert "Bad" not in json.dumps(veri("traces show r0 --json"))
