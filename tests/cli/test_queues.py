def ids_in(veri, queue="q"):
    return [item["external_id"] for item in veri(f"queues items {queue} --json")]


def test_a_queue_from_creation_to_deletion(veri, stocked, tmp_path):
    (tmp_path / "rubric.md").write_text("# Be kind")
    veri("queues edit q --name refunds --instructions-file rubric.md --reservation-minutes 5")
    assert veri("import in.jsonl --queue refunds --deployment shop --json")["added_items"] == 11
    (listed,) = veri("queues list --json")
    assert listed["counts"] == {"pending": 11, "reserved": 0, "completed": 0, "skipped": 0}
    assert (listed["name"], listed["instructions"]) == ("refunds", "# Be kind")
    assert '"by": "file"' in veri("queues show refunds")
    assert "--after 2" in veri("queues items refunds --limit 2")
    assert "11 items" in veri("export refunds -o out.csv")
    veri("pack refunds -o out.veripack")
    assert "11 items" in veri("import out.veripack --database expert.sqlite3")
    veri("queues archive refunds")
    assert "archived" in veri("import in.jsonl --queue refunds", fails=1)
    assert "11 items" in veri("queues delete refunds --yes")
    assert veri("queues list --include-archived --json") == []


def test_adding_by_score_name_filter_and_sample(veri, stocked):
    assert "Would add 3 items" in veri("queues add q --from-evaluator tone --failed --count")
    latest = "queues add q --from-evaluator tone --failed --deployment shop --limit 2"
    assert veri(f"{latest} --count --json")["matching"] == 3
    assert veri(latest).strip() == "Added 2 items to “q”: 2 chosen, 0 already there."
    outcome = veri("queues add q --request-id r2 --request-id r9 --span t:c --json")
    assert (outcome["added"], outcome["already_present"]) == (2, 1)
    veri("queues add q --search '\"hello 5\"' --score-config tone --min-score 2")
    assert ids_in(veri) == ["r1", "r2", "r9", "c", "r5"]
    assert veri("queues add q --sample 4 --seed 3 --stratify-by score:tone --json")["chosen"] == 4
    ways = [addition["selection"]["by"] for addition in veri("queues show q --json")["additions"]]
    assert ways == ["scores", "targets", "scores", "stratified"]


def test_a_thread_is_made_from_its_traces(veri, stocked):
    veri("score-configs create whole --type boolean --scope thread")
    veri("queues create chats --target-type thread --evaluator whole")
    veri("queues add chats --thread shop:t1")
    assert ids_in(veri, "chats") == ["t1"]
    assert "for threads, not traces" in veri("queues add chats --request-id r1", fails=1)
