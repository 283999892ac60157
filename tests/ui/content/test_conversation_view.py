"""Long agent conversations, read by keyboard alone."""

import json
import re

import pytest
from PySide6.QtCore import QPoint

from tests.support.build import CORRECT, make_queue
from veri_desktop.domain.targets import Content


def trajectory(rounds):
    chat = []
    for n in range(rounds):
        call = {"id": f"c{n}", "function": {"name": "look_up", "arguments": json.dumps({"n": n})}}
        found = json.dumps({"rows": [{"seat": f"{n}-{row}"} for row in range(10)]})
        chat += [
            {"role": "user", "content": f"request {n}."},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": f"c{n}", "content": found},
        ]
    return Content.of(input=chat, output={"role": "assistant", "content": "the last word"})


@pytest.fixture
def read(ui, workspace):
    def read(*rounds):
        queue = make_queue(workspace, [trajectory(n) for n in rounds], {"correct": CORRECT})
        return ui.review(queue).viewer

    return read


def in_view(view):
    corner = view.viewport().rect().bottomRight()
    start, end = (view.cursorForPosition(point).position() for point in (QPoint(30, 0), corner))
    return view.toPlainText()[start : end + 20]


def requests_in_view(view):
    return {int(number) for number in re.findall(r"request (\d+)\.", in_view(view))}


def test_only_a_long_conversation_says_how_it_began(ui, read):
    viewer = read(40, 1)
    view = viewer.conversation
    assert (view.opening.isVisible(), view.opening.text()) == (True, "Began with: request 0.")
    assert view.start_button.label == "Read all 121 steps"
    assert "the last word" in in_view(view)
    ui.press("Right")
    assert not viewer.conversation.opening.isVisible()


@pytest.mark.parametrize(("first", "key"), [("Home", "Space"), ("End", "Shift+Space")])
def test_paging_passes_every_step_with_no_click(ui, read, first, key):
    view, seen = read(60).conversation, set()
    ui.press(first)
    for _ in range(70):
        seen |= requests_in_view(view)
        ui.press(key)
    assert seen == set(range(60))
    ui.press("End")
    assert "the last word" in in_view(view)


def test_long_tool_results_are_brief_and_unfolding_keeps_the_place(ui, read):
    view = read(40).conversation
    ui.press("Home Space Space")
    assert '"0-1"' in view.toPlainText()
    assert '"0-9"' not in view.toPlainText()
    assert "More lines not shown" in view.toPlainText()
    first = min(requests_in_view(view))
    ui.press("e")
    assert '"0-9"' in view.toPlainText()
    ui.press("e")
    assert min(requests_in_view(view)) == first


def test_home_and_end_work_in_the_other_views(ui, read):
    viewer = read(3)
    ui.press("v Home")
    assert viewer.json.tree.currentIndex().data().startswith("input")
    ui.press("End")
    assert viewer.json.tree.currentIndex().data().startswith("output")
    ui.press("r Space Home")
    assert viewer.exact.verticalScrollBar().value() == 0
