import gc
import json
import os
import shlex
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.clock import Clock
from tests.support.postgres import throwaway_cluster
from veri_desktop.cli import main
from veri_desktop.remotes.kinds import KINDS
from veri_desktop.store.workspace import open_workspace

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

SAMPLES = Path(__file__).parents[2] / "shared" / "samples"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test can reach the real data folder, or a real key."""
    folder = tmp_path / "home"
    monkeypatch.setenv("VERI_DESKTOP_HOME", str(folder))
    monkeypatch.setenv("VERI_CONFIG_PATH", str(tmp_path / "veri.toml"))
    for kind in KINDS.values():
        for variable in (*kind.url_variables, *(each.variable for each in kind.credentials)):
            monkeypatch.delenv(variable, raising=False)
    return folder


@pytest.fixture(autouse=True)
def usual_garbage_collection():
    """A command or a window tunes the collector for its process, which goes on to other tests."""
    if not gc.isenabled():
        gc.collect(1)  # What the last window left, before another thread can come upon it.
        gc.enable()
    thresholds = gc.get_threshold()
    yield
    gc.set_threshold(*thresholds)


@pytest.fixture
def samples():
    if not SAMPLES.is_dir():
        pytest.skip("../shared/samples is not here")
    return SAMPLES


@pytest.fixture
def veri(monkeypatch, capsys, tmp_path):
    """Runs a command line, and gives what it printed, parsed if it is JSON.

    `words` are added as they are. `fails` is the exit code to expect.
    """
    monkeypatch.chdir(tmp_path)

    def run(line, *words, fails=0):
        monkeypatch.setattr(sys, "argv", ["veri-desktop", *shlex.split(line), *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main.main()
        out, error = capsys.readouterr()
        assert (ended.value.code or 0) == fails, out + error
        return json.loads(out) if "--json" in line else out + error

    return run


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def workspace(clock):
    """The SQLite workspace in `home`."""
    database = open_workspace(clock=clock)
    yield database
    database.close()


@pytest.fixture(scope="session")
def postgres_cluster():
    with throwaway_cluster() as cluster:
        yield cluster


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def location(request, home):
    """Where an empty database of each kind can be opened."""
    if request.param == "sqlite":
        return home / "workspace.sqlite3"
    return request.getfixturevalue("postgres_cluster").new_database()


@pytest.fixture
def db(location, clock):
    database = open_workspace(location, clock)
    yield database
    database.close()
