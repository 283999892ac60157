def test_score_configs_are_made_versioned_and_archived(veri):
    veri("""score-configs create tone --type categorical --labels '"So, so",Good=5' --ordered""")
    veri("score-configs create ok --type boolean --pass-when true")
    veri("score-configs create stars --type numeric --min 0 --max 5")
    assert "stars@2" in veri("score-configs edit stars --max 10 --pass-threshold 0")
    assert "No change" in veri("score-configs edit stars --max 10")
    assert veri("score-configs show stars@1 --json")["max"] == 5
    veri("score-configs archive ok")
    stars, tone = veri("score-configs list --json")
    assert (stars["max"], stars["pass_threshold"], tone["ordered"]) == (10, 0, True)
    assert tone["labels"] == [{"name": "So, so", "value": 0}, {"name": "Good", "value": 5}]
    assert "archived" in veri("queues create q --score-config ok", fails=1)
