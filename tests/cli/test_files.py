from tests.support.importing import write_lines


def test_a_preview_stores_nothing_and_can_be_json(veri, tmp_path):
    write_lines(tmp_path / "a.csv", ["question;reply;cost", "Why?;Because.;2", "Total;;2"])
    shown = veri("import a.csv --preview --json")
    assert (shown["used"]["input"], shown["used"]["output"]) == ("question", "reply")
    assert [record["preview"] for record in shown["records"]] == ["Why?"]
    assert veri("traces list --json") == []
    assert "Line 3 was passed over as a row of totals." in veri("import a.csv")
