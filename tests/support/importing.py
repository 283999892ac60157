"""Files for tests, and what importing them gives."""

import json

from tests.support.build import CORRECT, make_queue
from veri_desktop.formats.importing import ImportOptions, import_file
from veri_desktop.store import results

ROWS = [{"id": n, "input": f"question {n}", "output": f"answer {n}"} for n in (1, 2, 3)]


def write_lines(path, records):
    lines = (record if isinstance(record, str) else json.dumps(record) for record in records)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def lines_of(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def targets_in(db, queue):
    with db.read() as tx:
        return [result.target for result in results.of_queue(tx, queue.id)]


def imported(db, path, queue="imported", kind="trace", **options):
    """The targets of a new queue that the file was imported into."""
    spec = CORRECT.changed(scope="thread") if kind == "thread" else CORRECT
    made = make_queue(db, 0, {"fine": spec}, queue, target_type=kind)
    import_file(db, path, made.id, ImportOptions(**options))
    return targets_in(db, made)


def parts_in(targets):
    return [target.content.read() for target in targets]


def run_import(db, path, queue=None, **options):
    return import_file(db, path, queue and queue.id, ImportOptions(**options))
