import sys
from subprocess import check_output

import pytest

from tests.support.build import make_queue
from veri_desktop.store.staying_open import staying_open
from veri_desktop.store.workspace import open_workspace


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the locks that it uses")
def test_reading_the_workspaces_files_never_lets_another_process_take_its_log(tmp_path):
    path, log = tmp_path / "w.sqlite3", tmp_path / "w.sqlite3-wal"
    listing = [sys.executable, "-m", "veri_desktop", "queues", "list", "--database", path]
    database = open_workspace(path)
    with staying_open(database):
        make_queue(database, name="before")
        for file in tmp_path.glob("w.sqlite3*"):
            file.read_bytes()
        assert b"before" in check_output(listing)
        assert log.exists()
        make_queue(database, name="after")
        assert b"after" in check_output(listing)
    assert not log.exists(), "Closing must still leave everything in the one file."
