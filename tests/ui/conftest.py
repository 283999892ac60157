import pytest

from tests.support.window import Driver


@pytest.fixture
def launch(qtbot, workspace):
    """Opens the window. Calling it again first ends the one before, without a chance to save."""
    opened = []

    def launch():
        if opened:
            opened.pop().close()
        opened.append(Driver(workspace))
        return opened[0]

    yield launch
    if opened:
        opened.pop().close()


@pytest.fixture
def ui(launch):
    return launch()
