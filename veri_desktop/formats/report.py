"""A calibration as one HTML file that loads nothing and runs nothing."""

from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files
from pathlib import Path

from veri_desktop.domain import verdict
from veri_desktop.domain.calibration import CAUSES, Case, Confusion, prompt_of, spoken
from veri_desktop.domain.verdict import Card, Verdict, decimal, percent
from veri_desktop.domain.wording import counted, printable, shortened
from veri_desktop.formats.atomic import replacing
from veri_desktop.store import calibration, cases
from veri_desktop.store.calibration import Calibration
from veri_desktop.store.database import Database

_MOST_CASES = 100
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


class _Html(str):
    """Markup of our own making. Any other string is escaped."""


def _tag(name: str, *children: str, **attributes: object) -> _Html:
    listed = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
    )
    inner = "".join(c if isinstance(c, _Html) else escape(printable(c)) for c in children)
    return _Html(f"<{name}{listed}>" + ("" if name == "meta" else f"{inner}</{name}>"))


def write_report(database: Database, found: Calibration, reviewer_id: str, path: Path) -> None:
    ratings, config = found.ratings, found.ratings.config
    with database.read() as tx:
        places = found.only_counted(ratings.disagreements(found.verdicts))
        hold_out = cases.holds_out(tx, config)
        listed = cases.readable(tx, ratings, places, reviewer_id, hold_out=hold_out)
        versions = calibration.versions(tx, config)[1]
    with database.write() as tx:
        shown = cases.show(tx, ratings, [found.judge], listed.target_ids[:_MOST_CASES], reviewer_id)
        made = f"{tx.now:%Y-%m-%d %H:%M} UTC"
    rate, basis = verdict.on_pass_rate(found.pass_rate)
    body = [
        _tag("h1", config.name),
        _note(f"{found.subject} · {counted(found.figures.n, 'shared item')} · {made}"),
        _banner(found.verdict),
        _cards(verdict.judge_cards(config.spec, found.figures)),
        _tag("p", _tag("b", rate), " ", basis),
        _note(verdict.left_out(found.figures, found.people)),
    ]
    if found.figures.n:
        body += [_tag("h2", "Where they differ"), _scatter(found), _matrix(found.figures.confusion)]
    if len(versions) > 1:
        rows = [
            (
                *(v.judge.title, verdict.brief(v.every), verdict.brief(v.held_out)),
                *((f"{len(v.fixed):,}", f"{len(v.broken):,}") if v.before else ("", "")),
            )
            for v in versions
        ]
        header = ("Judge", "All labels", "Held-out labels", "Fixed", "Broken")
        body += [_tag("h2", "Versions"), _table(header, rows)]
    pairs = [
        (f"{p.a} and {p.b}", f"{p.n:,}", percent(p.agreement), decimal(p.kappa))
        for p in found.people.pairs
    ]
    body += [
        _tag("h2", "People against people"),
        _banner(verdict.on_people(found.people)),
        _cards(verdict.people_cards(found.people)),
        _table(("Reviewers", "Shared items", "Agreement", "Kappa"), pairs),
    ]
    if listed.total:
        body += [
            _tag("h2", counted(listed.total, "disagreement")),
            _note(f"{len(shown):,} shown. {listed.kept_back}"),
            _table(("Item", "People", "Judge", "Cause"), [_case(found, case) for case in shown]),
        ]
    if prompt := prompt_of(config.spec):
        body += [_tag("h2", "The judge's prompt"), _tag("pre", prompt)]
    style = (files("veri_desktop") / "resources" / "report.css").read_text(encoding="utf-8")
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        _tag("meta", name_="viewport", content="width=device-width, initial-scale=1"),
        _tag("title", f"{config.name}: calibration"),
        _tag("style", _Html(style)),
    )
    with replacing(path, database) as file:
        file.write(
            f"<!doctype html>\n{_tag('html', head, _tag('body', *body), lang='en')}\n".encode()
        )


def _note(text: str) -> _Html:
    return _tag("p", text, class_="muted")


def _banner(said: Verdict) -> _Html:
    return _tag("p", _tag("b", said.headline), " ", said.reason, class_=f"banner {said.level}")


def _cards(cards: list[Card]) -> _Html:
    boxes = (_tag("div", _note(c.title), _tag("b", c.value), _note(c.detail)) for c in cards)
    return _tag("div", *boxes, class_="cards")


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> _Html:
    lines = [_tag("tr", *(_tag("td", cell, dir="auto") for cell in row)) for row in rows]
    heading = _tag("tr", *(_tag("th", title) for title in header))
    return _tag("table", heading, *lines) if lines else _Html()


def _case(found: Calibration, case: Case) -> list[str]:
    def cell(first: str, *rest: str) -> _Html:
        return _tag("div", first, *(_note(shortened(text, 600)) for text in rest if text))

    spec, (judge,) = found.ratings.spec, case.judges
    notes = (f"{said.name}: {said.why}" for said in case.people if said.why)
    return [
        cell(case.external_id, case.preview),
        cell(spoken(spec, case.reference), *notes),
        cell(spoken(spec, judge.answer), judge.why),
        CAUSES[case.cause] if case.cause else "",
    ]


def _matrix(confusion: Confusion | None) -> _Html:
    if confusion is None:
        return _Html()
    labels, counts, used = confusion.labels, confusion.counts, confusion.used
    rows = [_tag("tr", _tag("th"), *(_tag("th", f"Judge: {labels[j]}") for j in used))]
    for i in used:
        cells = (
            _tag(
                "td",
                f"{counts[i][j]:,}",
                class_="" if not counts[i][j] else "same" if i == j else "other",
            )
            for j in used
        )
        rows.append(_tag("tr", _tag("th", f"People: {labels[i]}"), *cells))
    return _tag("table", *rows, class_="matrix")


def _scatter(found: Calibration) -> _Html:
    if not found.scatter:
        return _Html()
    low, high = found.ratings.spec.bounds
    most = max(point.items for point in found.scatter)
    dots = (
        _tag(
            "circle",
            cx=round(50 + 300 * (point.people - low) / (high - low), 1),
            cy=round(315 - 300 * (point.judge - low) / (high - low), 1),
            r=round(2 + 8 * (point.items / most) ** 0.5, 1),
        )
        for point in found.scatter
    )
    across = ((50, 340, low), (200, 345, "People"), (350, 340, high))
    words = (*across, (30, 319, low), (22, 169, "Judge"), (30, 19, high))
    return _tag(
        "svg",
        _tag("path", d="M50 15V315H350M50 315L350 15", fill="none", stroke="#8a93a8"),
        _tag("g", *dots, fill="#6678f0", fill_opacity=0.5),
        *(
            _tag("text", str(text), x=x, y=y, font_size=12, text_anchor="middle")
            for x, y, text in words
        ),
        viewBox="0 0 370 355",
        role="img",
        aria_label="The judge's scores against people's",
    )
