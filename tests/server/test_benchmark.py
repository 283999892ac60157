from benchmarks.server import SMALL, measure
from benchmarks.server_routes import NEXT_AND_COMPLETE, Case


def test_the_benchmark_still_reaches_every_route(location):
    assert Case(NEXT_AND_COMPLETE) in measure(location, SMALL, rounds=1, reviews=4)
