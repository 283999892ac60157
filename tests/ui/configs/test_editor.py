from tests.support.build import make_queue
from tests.support.screens import table
from veri_desktop.domain.score_configs import ConfigSpec, Label
from veri_desktop.store import queues, score_configs


def config(workspace, pin):
    with workspace.read() as tx:
        return score_configs.find(tx, pin)


def test_each_kind_of_score_config_is_made_by_keyboard(ui, workspace):
    def start(name, kind_steps):
        ui.command("new score config")
        ui.type(name)
        ui.press("Tab Tab" + " Down" * kind_steps + " Tab Tab")

    start("Tone", 0)
    ui.type("Bad\nFine\nGood\nGreat")
    ui.press("Tab 1 0 Tab Space Enter")
    labels = [
        Label(name=n, value=v) for n, v in (("Bad", 0), ("Fine", 1), ("Good", 2), ("Great", 10))
    ]
    assert config(workspace, "tone").spec == ConfigSpec(
        type="categorical", labels=labels, pass_labels=["Great"]
    )

    start("Harm", 1)
    ui.press("Down Enter")
    assert config(workspace, "harm").spec == ConfigSpec(type="boolean", pass_when=False)

    start("Risk", 2)
    ui.press("9 Enter")
    assert ui.dialog.notice.text() == "The minimum must be lower than the maximum."
    ui.press("Backspace 0 Tab 1 Tab 0 , 5 Tab Down Enter")
    risk = ConfigSpec(type="numeric", min=0, max=1, pass_threshold=0.5, higher_is_better=False)
    assert config(workspace, "risk").spec == risk

    start("tone", 3)
    ui.dialog.confirm()
    assert ui.dialog.notice.text() == "There is already a score config called “tone”."


def test_an_edit_makes_a_version_and_moves_queues_only_when_asked(ui, workspace):
    queue = make_queue(workspace)

    def rename_third_label(name, *, move):
        ui.press("Ctrl+6 End Down Down Enter")
        ui.dialog.labels.rows[2][0].setText(name)
        ui.dialog.move_queues.setChecked(move)
        ui.press("Ctrl+Enter")
        with workspace.read() as tx:
            return queues.get(tx, queue.id).pins[0].pin

    assert rename_third_label("OK", move=False) == "tone@1"
    assert rename_third_label("Fine", move=True) == "tone@3"
    assert [config(workspace, f"tone@{n}").spec.labels[2].name for n in (1, 2, 3)] == [
        "Good",
        "OK",
        "Fine",
    ]
    assert table(ui)[2][:2] == ["tone", "Bad, Average, Fine"]
