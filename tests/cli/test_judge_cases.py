from tests.support.calibrating import (
    JUDGED,
    scored,
)


def test_settling(veri, workspace):
    scored(workspace, {"ana": [True, True], "ben": [True, False]}, [True, False], JUDGED)
    assert "ana: pass, ben: fail" in veri("judge disputes policy")
    assert "takes true or false" in veri("judge settle policy req_1 perhaps", fails=1)
    veri("judge settle policy req_1 fail")
    assert veri("agreement policy --json")["judge"]["agree"] == 2
    veri("judge settle policy req_1 --undo")
    assert veri("agreement policy --json")["judge"]["ties"] == 1
