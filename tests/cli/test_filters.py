import pytest


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ("--metadata thread_id=t1", 5),
        ("--evaluator tone --label Bad --search hello", 3),
        ("--score-config tone --max-score 0 --application elsewhere", 0),
        ("--since 2001-01-01 --min-latency-ms 99999", 0),
    ],
)
def test_every_command_that_takes_a_filter_chooses_the_same(veri, stocked, options, count):
    assert len(veri(f"traces list {options} --json")) == count
    assert veri(f"queues add q {options} --count --json")["matching"] == count
