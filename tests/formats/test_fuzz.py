"""Any file gives a result or a clear error. VERI_FUZZ_ROUNDS makes the run longer."""

import copy
import json
import os
import random
from contextlib import suppress

import xlsxwriter

from tests.support.build import make_queue
from tests.support.families import CHATS, TRACES
from veri_desktop.domain import conversation, spans
from veri_desktop.domain.errors import Invalid
from veri_desktop.formats.export import export_queue
from veri_desktop.formats.importing import ImportOptions, import_file
from veri_desktop.formats.previewing import preview
from veri_desktop.store import search

ROUNDS = int(os.environ.get("VERI_FUZZ_ROUNDS", "300"))
SEEDS = [[record] for record in CHATS.values()] + list(TRACES.values())
ODD = [None, True, 0, -1, 1e308, 10**30, float("nan"), "", " ", "\ud83d", "\0", "{", '{"a": 1}']
ODD += [[], {}, [[]], [None], [{}], "user", "assistant", "text", "0001-01-01T00:00+23:59", "@/"]
KINDS = ["trace", "trace", "thread", "span", "experiment_item"]


def places(value):
    if isinstance(value, dict | list):
        for key in list(value if isinstance(value, dict) else range(len(value))):
            yield value, key
            yield from places(value[key])


BORROWED = [(key, holder[key]) for holder, key in places(SEEDS) if isinstance(key, str)]


def mangled_records(generator):
    records = copy.deepcopy(generator.choice(SEEDS))
    for _ in range(generator.randint(1, 5)):
        holder, key = generator.choice(list(places(records)))
        other_key, other_value = generator.choice(BORROWED)
        if isinstance(holder, dict) and generator.random() < 0.4:
            key = other_key
        odd = generator.choice(ODD) if generator.random() < 0.7 else other_value
        holder[key] = copy.deepcopy(odd)
    return "\n".join(map(json.dumps, records)).encode()


def mangled_bytes(generator, data):
    data = bytearray(data)
    for _ in range(generator.randint(1, 3)):
        at = generator.randrange(len(data) + 1)
        junk = generator.choice([b"", b'"', b",", b"\n", b"[", b"}", b"\\", generator.randbytes(2)])
        data[at : at + generator.choice([0, 1, len(junk), 30])] = junk
    return bytes(data)


def test_mangled_files_are_read_and_shown_or_refused(workspace, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "seed.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["input", "output"])
        sheet.write_row(1, 0, ["a", 1.5])
    others = {
        "a.xlsx": (tmp_path / "seed.xlsx").read_bytes(),
        "a.csv": b'Title\nid,input,output\n1,"a\n""b""",c\n2,d,"[{""role"": ""user""}]"\n',
        "a.json": json.dumps({"data": list(CHATS.values())}, indent=1).encode(),
    }
    queue, read = make_queue(workspace, 0), 0
    for seed in range(ROUNDS):
        generator = random.Random(seed)
        name = generator.choice([*others, *["a.jsonl"] * 9])
        data = mangled_bytes(generator, others[name]) if name in others else None
        (tmp_path / name).write_bytes(mangled_records(generator) if data is None else data)
        options = ImportOptions(skip_bad_lines=True, target_type=generator.choice(KINDS))
        with suppress(Invalid):
            for target in preview(tmp_path / name, options).targets:
                parts = target.content.read(blind=True)
                outline = spans.outline(target.content)
                spans.summary(outline)
                for shown in [parts, *(spans.parts_of(parts.record, span) for span in outline)]:
                    conversation.turns_of(shown)
                    conversation.answer_of(shown.output)
            into = queue.id if options.target_type == "trace" else None
            read += bool(import_file(workspace, tmp_path / name, into, options).records)
    assert read > ROUNDS / 2
    search.update_index(workspace)
    for suffix in ("jsonl", "csv", "xlsx"):
        assert export_queue(workspace, queue.id, tmp_path / f"out.{suffix}")
