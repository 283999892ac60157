def test_listing_and_summing_up(veri, stocked):
    assert len(veri("scores list --failed --source judge --json")) == 3
    assert veri("scores list --until 2001-01-01 --json") == []
    assert veri("scores summary --json")[0]["distribution"] == {"Bad": 3, "Good": 7}
    assert "70%" in veri("scores summary")
