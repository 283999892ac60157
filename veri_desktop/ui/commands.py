"""Every command, declared once. Menus, keys, the palette and the key list all read this table."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from veri_desktop.domain.errors import Invalid

Actions = Mapping[str, Callable[[], object]]

# Commands that several screens share, by the first part of their ids.
_SHARED = {
    "view": ("review", "traces", "datasets", "calibration"),
    "target": ("review", "traces"),
}


@dataclass(frozen=True, slots=True)
class Command:
    id: str  # Starts with its screen, a shared group's name, or `app` for every screen.
    title: str
    keys: tuple[str, ...] = ()
    menu: str = ""  # Commands in no menu are single steps, which the palette leaves out too.
    while_typing: bool = False  # Its keys with Ctrl or Alt also work inside a text box.
    repeats: bool = False  # Goes on while its key is held.

    @property
    def screen(self) -> str:
        return self.id.partition(".")[0]

    def works_on(self, screen: str) -> bool:
        return self.screen in (screen, "app") or screen in _SHARED.get(self.screen, ())


COMMANDS = (
    Command("app.open", "Open a file…", ("Ctrl+O",), "File", while_typing=True),
    Command("app.sample", "Try the sample queue", (), "File"),
    Command("app.new_queue", "New queue…", ("Ctrl+N",), "File"),
    Command("app.new_config", "New score config…", (), "File"),
    Command("app.fill_queue", "Add traces to this queue…", (), "File"),
    Command("app.export", "Export this queue…", ("Ctrl+E",), "File", while_typing=True),
    Command("app.pack", "Save a review pack for someone else…", (), "File"),
    Command(
        "app.send_answers", "Save my answers to send back…", ("Ctrl+S",), "File", while_typing=True
    ),
    Command("app.cancel_job", "Cancel the work in progress", (), "File"),
    Command("app.rename_me", "Change my name…", (), "File"),
    Command("app.quit", "Quit", ("Ctrl+Q",), "File", while_typing=True),
    Command("app.queues", "Queues", ("Ctrl+1",), "Go", while_typing=True),
    Command("app.traces", "Traces", ("Ctrl+2",), "Go", while_typing=True),
    Command("app.scores", "Scores", ("Ctrl+3",), "Go", while_typing=True),
    Command("app.datasets", "Datasets", ("Ctrl+4",), "Go", while_typing=True),
    Command("app.calibration", "Calibration", ("Ctrl+5",), "Go", while_typing=True),
    Command("app.configs", "Score configs", ("Ctrl+6",), "Go", while_typing=True),
    Command("app.servers", "Servers", ("Ctrl+7",), "Go", while_typing=True),
    Command("app.attention", "Needs attention", ("Ctrl+8",), "Go", while_typing=True),
    Command("app.connect", "Connect a server…", (), "Online"),
    Command("app.sync_now", "Sync now", ("Ctrl+R",), "Online", while_typing=True),
    Command("app.take_offline", "Take offline…", ("Ctrl+T",), "Online"),
    Command("app.give_back", "Give back untouched items…", (), "Online"),
    Command("app.new_server_queue", "New queue on a server…", (), "Online"),
    Command("app.new_server_config", "New score config on a server…", (), "Online"),
    Command("app.publish", "Publish this queue to a server…", (), "Online"),
    Command("app.team_results", "Get the team’s results for this queue", (), "Online"),
    Command("app.people", "People and keys…", (), "Online"),
    Command("servers.sync", "Sync this server", ("Enter",), "Server"),
    Command("servers.key", "Change the key…", ("K",), "Server"),
    Command("servers.remove", "Remove the connection…", ("Del",), "Server"),
    Command("attention.fix", "Fix it", ("Enter",), "Needs attention"),
    Command("attention.retry", "Retry", ("R",), "Needs attention"),
    Command("attention.retry_all", "Retry all", ("A",), "Needs attention"),
    Command("attention.export", "Export all…", ("X",), "Needs attention"),
    Command("attention.discard", "Discard…", ("Del",), "Needs attention"),
    Command("queues.process", "Process now", ("Enter",), "Queue"),
    Command("queues.add_file", "Add items from a file…", (), "Queue"),
    Command("queues.edit", "Edit the queue…", ("E",), "Queue"),
    Command("queues.archive", "Archive or restore the queue", ("A",), "Queue"),
    Command("queues.delete", "Delete the queue…", ("Del",), "Queue"),
    Command("queues.show_archived", "Show archived queues", (), "Queue"),
    Command("traces.open", "Open the trace", ("Enter",), "Traces"),
    Command("traces.filter", "Filters…", ("F",), "Traces"),
    Command("traces.fill", "Add what is listed, or a sample, to a queue…", ("Q",), "Traces"),
    Command("traces.judge", "Run a judge on what is listed…", (), "Traces"),
    Command("traces.back", "Back to the list", ("Backspace",), "Traces"),
    Command("traces.previous", "Previous trace", ("Left",), "Traces"),
    Command("traces.next", "Next trace", ("Right",), "Traces"),
    Command("scores.open", "Open the item", ("Enter",), "Scores"),
    Command("scores.previous", "Previous score config", ("[",), "Scores"),
    Command("scores.next", "Next score config", ("]",), "Scores"),
    Command("scores.source", "Next source", ("S",), "Scores"),
    Command("scores.reveal", "Show others' answers…", ("J",), "Scores"),
    Command("datasets.edit", "Edit the row…", ("Enter",), "Dataset"),
    Command("datasets.remove", "Remove the row…", ("Del",), "Dataset"),
    Command("datasets.snapshot", "Take a snapshot…", ("S",), "Dataset"),
    Command("datasets.as_of", "Look at the next snapshot", ("T",), "Dataset"),
    Command("datasets.export", "Export the dataset…", ("X",), "Dataset"),
    Command("datasets.previous", "Previous dataset", ("[",), "Dataset"),
    Command("datasets.next", "Next dataset", ("]",), "Dataset"),
    Command("configs.edit", "Edit the score config…", ("Enter", "E"), "Score config"),
    Command("configs.archive", "Archive or restore the score config", ("A",), "Score config"),
    Command("configs.show_archived", "Show archived score configs", (), "Score config"),
    Command("calibration.config", "Choose the score config…", ("C",), "Calibration"),
    Command("calibration.labels", "Choose which labels count…", ("L",), "Calibration"),
    Command("calibration.open", "Open what is selected", ("Enter",), "Calibration"),
    Command("calibration.disagreements", "Walk through the disagreements", ("W",), "Calibration"),
    Command("calibration.matrix", "Pick a cell with the arrows", ("M",), "Calibration"),
    Command("calibration.settle", "Settle the disputed items", ("S",), "Calibration"),
    Command("calibration.fixed", "Read what this version fixed", ("F",), "Calibration"),
    Command("calibration.broken", "Read what this version broke", ("B",), "Calibration"),
    Command("calibration.sample", "Draw a random sample to review…", ("N",), "Calibration"),
    Command("calibration.revise", "Write or revise the judge…", ("P",), "Calibration"),
    Command("calibration.run", "Run the judge…", ("J",), "Calibration"),
    Command("calibration.report", "Export the report…", ("X",), "Calibration"),
    Command("calibration.team", "Get the team’s results", ("T",), "Calibration"),
    Command("calibration.hold_out", "Keep held-out items out of the lists", (), "Calibration"),
    Command("calibration.known_random", "The labels are a random sample", (), "Calibration"),
    *(Command(f"calibration.digit_{n}", f"Choice {n}", (str(n),)) for n in (*range(1, 10), 0)),
    Command("calibration.answer", "Settle with another answer…", ("A",), "Calibration"),
    Command("calibration.clear", "Clear the choice", ("Backspace", "Del"), "Calibration"),
    Command("calibration.previous", "Previous item", ("Left",), "Calibration"),
    Command("calibration.next", "Next item", ("Right",), "Calibration"),
    Command("calibration.only", "Only the items marked…", ("O",), "Calibration"),
    Command("calibration.to_queue", "Send these items to a queue…", ("Q",), "Calibration"),
    Command("calibration.to_dataset", "Send these items to a dataset…", ("D",), "Calibration"),
    *(Command(f"review.digit_{n}", f"Answer {n}", (str(n),)) for n in (*range(1, 10), 0)),
    Command("review.true", "Answer True", ("T",)),
    Command("review.false", "Answer False", ("F",)),
    Command("review.decimal", "Type a decimal", (".",)),
    Command("review.clear", "Clear the answer", ("Backspace", "Del")),
    Command("review.up", "Previous question", ("Up",)),
    Command("review.down", "Next question", ("Down",)),
    Command(
        "review.complete", "Mark completed", ("Enter", "Ctrl+Enter"), "Review", while_typing=True
    ),
    Command("review.skip", "Skip", ("S",), "Review"),
    Command("review.later", "Leave for later", ("L",), "Review"),
    Command("review.undo", "Undo the last complete or skip", ("U",), "Review"),
    Command("review.previous", "Previous item", ("Left",), "Review"),
    Command("review.next", "Next item", ("Right",), "Review"),
    Command("review.items", "List the items", ("I",), "Review"),
    Command("review.go_to", "Go to an item by number…", ("Ctrl+G",), "Review"),
    Command("review.note", "Write a note", ("N",), "Review"),
    Command("review.correct", "Correct the output", ("C",), "Review"),
    Command(
        "review.correction_format",
        "Switch the correction between plain words and JSON",
        ("Ctrl+J",),
        "Review",
        while_typing=True,
    ),
    Command(
        "review.discard_correction",
        "Discard the correction",
        ("Ctrl+D",),
        "Review",
        while_typing=True,
    ),
    Command("review.unfinished", "Go to the next item with unsaved changes", (), "Review"),
    Command("target.dataset", "Add to a dataset…", ("D",), "View"),
    Command("target.comment", "Write a comment", ("M",), "View"),
    Command("target.post_comment", "Post the comment", ("Alt+Enter",), "View", while_typing=True),
    Command("target.verdicts", "Show other people's and judges' scores", ("J",), "View"),
    Command("review.rapid", "Rapid mode: the last answer completes the item", (), "Review"),
    Command("review.origin", "How were these items chosen?", (), "Review"),
    Command("review.edit_queue", "Edit this queue…", (), "Review"),
    Command("view.next_view", "Next view", ("V",), "View"),
    Command("view.exact", "Exact text", ("R",), "View"),
    Command("target.spans", "Spans: the steps of this trace", ("P",), "View"),
    Command("target.span_tab", "The span's preview, scores or attributes", ("B",), "View"),
    Command(
        "target.annotate", "Annotate: add this, or the selected span, to a queue…", ("A",), "View"
    ),
    Command("view.unfold", "Unfold or fold everything", ("E",), "View"),
    Command("view.find", "Find in this item", ("/", "Ctrl+F"), "View", while_typing=True),
    Command("view.scroll", "Scroll down", ("Space", "PgDown"), repeats=True),
    Command("view.scroll_up", "Scroll up", ("Shift+Space", "PgUp"), repeats=True),
    Command("view.start", "Go to the start of this item", ("Home",), "View"),
    Command("view.output", "Go to the output", ("End",), "View"),
    Command("view.enter_view", "Move through the JSON tree with the arrows", ("G",), "View"),
    Command("view.copy_value", "Copy the selected value", ("Ctrl+C",), "View"),
    Command("view.copy_path", "Copy the selected value's path", ("Ctrl+Shift+C",), "View"),
    Command("review.instructions", "Show or hide the instructions", ("H",), "View"),
    Command("app.zoom_in", "Larger text", ("Ctrl++", "Ctrl+="), "View", while_typing=True),
    Command("app.zoom_out", "Smaller text", ("Ctrl+-",), "View", while_typing=True),
    Command("app.zoom_reset", "Normal text size", ("Ctrl+0",), "View", while_typing=True),
    Command("app.theme_system", "Colours: follow the system", (), "View"),
    Command("app.theme_light", "Colours: light", (), "View"),
    Command("app.theme_dark", "Colours: dark", (), "View"),
    Command("app.palette", "Find a command…", ("Ctrl+K",), "Help", while_typing=True),
    Command("app.keys", "Keys…", ("?", "F1"), "Help"),
    Command("app.guide", "Reviewer’s guide", (), "Help"),
    Command("app.data_folder", "Show the data folder…", (), "Help"),
    Command("app.back_up", "Back up now", (), "Help"),
    Command("app.diagnostics", "Save a diagnostics file…", (), "Help"),
    Command("app.about", "About Veri Desktop", (), "Help"),
)
BY_ID = {command.id: command for command in COMMANDS}
assert len(BY_ID) == len(COMMANDS)
_SCREENS = {command.screen for command in COMMANDS}

RESERVED_KEYS = {"Esc": "leaves a text box", "Tab": "moves between boxes"}


def screen_headings() -> dict[str, str]:
    """How lists of keys name each screen's commands."""
    headings = {
        "review": "While reviewing",
        "target": "On an item or trace",
        "view": "Reading",
        "app": "Everywhere",
    }
    for command in COMMANDS:
        if command.menu:
            headings.setdefault(command.screen, f"{command.menu} commands")
    return headings


class Keymap:
    """The default keys, with a person's changes laid over them."""

    def __init__(self, changes: Mapping[str, list[str]]) -> None:
        self.changes = {name: keys for name, keys in changes.items() if name in BY_ID}
        self._by_key: dict[str, list[Command]] = {}
        for command in COMMANDS:
            for key in self.keys(command.id):
                self._by_key.setdefault(key, []).append(command)

    def keys(self, command_id: str) -> tuple[str, ...]:
        return tuple(self.changes.get(command_id, BY_ID[command_id].keys))

    def first_key(self, command_id: str) -> str:
        return next(iter(self.keys(command_id)), "")

    def command(self, key: str, screen: str) -> Command | None:
        return next((c for c in self._by_key.get(key, ()) if c.works_on(screen)), None)

    def with_key(self, command_id: str, key: str) -> Keymap:
        """Refuses a key that would have two meanings on one screen."""
        if key in RESERVED_KEYS:
            raise Invalid(f"{key} always {RESERVED_KEYS[key]}.")
        changed = BY_ID[command_id]
        for other in COMMANDS:
            meet = any(changed.works_on(screen) and other.works_on(screen) for screen in _SCREENS)
            if meet and other is not changed and key in self.keys(other.id):
                raise Invalid(f"{key} is already the key for “{other.title}”.")
        # Text boxes take plain keys as text, so the keys that work inside them stay.
        kept = [
            k for k in changed.keys if changed.while_typing and is_chord(k) and not is_chord(key)
        ]
        return Keymap({**self.changes, command_id: [key, *kept]})

    def without_key(self, command_id: str) -> Keymap:
        return Keymap({**self.changes, command_id: []})


def is_chord(key: str) -> bool:
    return key.startswith(("Ctrl+", "Alt+", "Meta+"))
