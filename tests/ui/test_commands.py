import pytest

from scripts import key_reference
from veri_desktop.domain.errors import Invalid
from veri_desktop.ui.commands import COMMANDS, Keymap


def test_no_default_key_has_two_meanings():
    for command in COMMANDS:
        for key in command.keys:
            assert Keymap({}).with_key(command.id, key).command(key, command.screen) is command


def test_a_key_in_use_is_refused():
    with pytest.raises(Invalid, match="already the key for “Skip”"):
        Keymap({}).with_key("review.later", "S")


def test_the_key_reference_is_up_to_date():
    assert key_reference.PAGE.read_text(encoding="utf-8") == key_reference.page()
