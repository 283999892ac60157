from datetime import timedelta

from tests.support.api import ok
from veri_desktop.domain import wire


def test_capabilities_give_the_caller_and_the_servers_time(clock, ana):
    clock.advance(days=3)
    said = wire.Capabilities.model_validate(ok(ana.get(wire.CAPABILITIES_PATH)))
    assert (said.user.name, said.user.role, said.protocol) == ("ana", "reviewer", 1)
    assert abs(said.now - clock()) < timedelta(minutes=1)
