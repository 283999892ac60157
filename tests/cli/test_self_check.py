import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import veri_desktop


def self_check(folder):
    command = [sys.executable, "-m", "veri_desktop", "self-check"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_it_passes_and_leaves_the_users_data_alone(tmp_path, home, monkeypatch):
    monkeypatch.setenv("VERI_DESKTOP_DATABASE", str(home / "team.sqlite3"))
    result = self_check(tmp_path)
    assert result.returncode == 0, result.stderr
    assert result.stdout.endswith("passed its self-check.\n")
    assert not home.exists()


@pytest.mark.parametrize(
    ("missing", "named"),
    [
        ("store/migrations/versions/0001_first_schema.py", "migration"),
        ("ui/scores/screen.py", "ui.scores.screen"),
        ("resources/icon.svg", "icon"),
    ],
)
def test_a_copy_with_a_part_missing_fails(tmp_path, missing, named):
    copy = shutil.copytree(Path(veri_desktop.__file__).parent, tmp_path / "veri_desktop")
    (copy / missing).unlink()
    result = self_check(tmp_path)
    assert result.returncode == 1
    assert named in result.stderr
