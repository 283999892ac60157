"""A calibration's figures in plain words, the same in the window, the command and the report."""

from typing import Literal, NamedTuple

from veri_desktop.domain.calibration import (
    BAR,
    ENOUGH,
    Consistency,
    Figures,
    Interval,
    PassRate,
    Share,
)
from veri_desktop.domain.score_configs import ConfigSpec
from veri_desktop.domain.wording import counted

UNDEFINED = "Not defined"

_RELIABLE_ALPHA, _TENTATIVE_ALPHA = 0.8, 0.667  # Krippendorff's own bars.
_MANY_ERRORS = 0.1


class Verdict(NamedTuple):
    level: Literal["good", "unsure", "bad"]
    headline: str
    reason: str

    @property
    def sentence(self) -> str:
        return f"{self.headline} {self.reason}"


class Card(NamedTuple):
    title: str
    value: str
    detail: str


def percent(rate: float) -> str:
    """Rounding never makes a rate look as if it reached the bar, or was all or nothing."""
    for digits in range(6):
        shown = round(rate * 100, digits)
        if (shown < BAR * 100, shown == 0, shown == 100) == (rate < BAR, rate == 0, rate == 1):
            break
    return f"{shown:g}%"


def decimal(value: float | None, sign: str = "-") -> str:
    return UNDEFINED if value is None else f"{value:{sign}z.2f}".replace("-", "−")


def span(interval: Interval) -> str:
    return f"{percent(interval[0])[:-1]}–{percent(interval[1])}"


def brief(figures: Figures) -> str:
    if figures.agreement is not None:
        return f"{percent(figures.agreement)} of {figures.n:,}"
    return (
        f"{decimal(figures.mean_abs_error)} off, over {figures.n:,}" if figures.n else "No labels"
    )


def on_judge(figures: Figures, held_out: Figures | None = None) -> Verdict:
    """With `held_out`, a judge is not called good on the strength of labels it was tuned on."""
    n, agreement, caught = figures.n, figures.agreement, figures.failures_caught
    if not n:
        return Verdict(
            "unsure", "Nothing to compare yet.", "No item has both a verdict and a person's label."
        )
    if n < ENOUGH:
        reason = f"The judge and people share only {counted(n, 'item')}, and it takes {ENOUGH}."
        return Verdict("unsure", "Too few items to tell.", reason)
    if agreement is None or figures.interval is None:
        return _on_numbers(figures)
    (low, high), bar = figures.interval, percent(BAR)
    agrees = f"It agrees with people on {percent(agreement)} of items"
    flaws = []
    if figures.baseline is not None and figures.baseline >= agreement:
        habit = "passes" if figures.baseline_passes else f"answers “{figures.baseline_label}”"
        flaws.append(
            f"a judge that always {habit} would score as well ({percent(figures.baseline)})"
        )
    if caught and caught.rate is not None and caught.rate < BAR:
        flaws.append(f"it misses {caught.of - caught.count:,} of {counted(caught.of, 'failure')}")
    if figures.warning:
        reason = ", and ".join([f"{agrees}, below the {bar} bar", *flaws]) + "."
        if high >= BAR:
            reason += " The sample is too small to be sure."
        return Verdict("bad", "Do not rely on this judge yet.", reason)
    if held_out and held_out.warning:
        flaws.append(f"on the held-out labels it reaches only {percent(held_out.agreement or 0)}")
    if figures.errors > _MANY_ERRORS * n:
        flaws.append(f"it gave no verdict on {counted(figures.errors, 'other item')}")
    if flaws:
        return Verdict(
            "unsure", "Be careful with this judge.", f"{agrees}, but {', and '.join(flaws)}."
        )
    if low < BAR:
        reason = (
            f"{agrees}, but with {n:,} items the true figure could be {span(figures.interval)}."
        )
        return Verdict("unsure", "Promising, but the sample is too small to tell.", reason)
    return Verdict(
        "good", "This judge can be relied on.", f"{agrees}, clearly above the {bar} bar."
    )


def _on_numbers(figures: Figures) -> Verdict:
    assert figures.mean_abs_error is not None
    follows = f"has a correlation of {decimal(figures.pearson)} with people"
    if figures.pearson is None:
        follows = "cannot be correlated with people, as one side never varies,"
    return Verdict(
        "unsure",
        f"This judge is {decimal(figures.mean_abs_error)} away from people on average.",
        f"It {follows} over {figures.n:,} items. Give the score config a pass mark to test it "
        f"against the {percent(BAR)} bar.",
    )


def judge_cards(spec: ConfigSpec, figures: Figures) -> list[Card]:
    cards = []
    if figures.agreement is not None and figures.interval:
        title = "Agreement (pass/fail)" if spec.type == "numeric" else "Agreement"
        cards.append(
            Card(title, percent(figures.agreement), f"95% interval {span(figures.interval)}")
        )
        cards.append(_kappa_card("Cohen's kappa", figures.kappa, "1 is perfect, 0 is chance"))
        if spec.ordered:
            cards.append(
                _kappa_card("Weighted kappa", figures.weighted_kappa, "Near misses cost less")
            )
    if figures.failures_caught and figures.passes_confirmed:
        cards.append(_share_card("Failures it catches", figures.failures_caught, "failed"))
        cards.append(_share_card("Passes it confirms", figures.passes_confirmed, "passed"))
    if figures.bias is not None:
        ranks = f"By rank {decimal(figures.spearman)}"
        leaning = f"It scores too {'high' if figures.bias > 0 else 'low'}"
        cards += [
            Card(
                "Correlation",
                decimal(figures.pearson),
                "One side never varies" if figures.pearson is None else ranks,
            ),
            Card(
                "Mean error",
                decimal(figures.mean_abs_error),
                "Scale {} to {}".format(*spec.bounds),
            ),
            Card(
                "Bias",
                decimal(figures.bias, "+"),
                leaning if round(figures.bias, 2) else "Neither way",
            ),
        ]
    return cards


def _kappa_card(title: str, kappa: float | None, meaning: str) -> Card:
    return Card(title, decimal(kappa), "Only one answer was given" if kappa is None else meaning)


def _share_card(title: str, share: Share, verb: str) -> Card:
    if share.rate is None:
        return Card(title, UNDEFINED, f"People {verb} no item")
    return Card(title, percent(share.rate), f"{share.count:,} of {share.of:,}")


def on_pass_rate(rate: PassRate) -> tuple[str, str]:
    """A headline, and what it rests on."""
    if rate.estimate is None or rate.interval is None or rate.judge_rate is None:
        return "True pass rate: withheld.", str(rate.withheld)
    items, own = counted(rate.judged, "judged item"), percent(rate.judge_rate)
    basis = f"People labelled all {items}, so this is a count."
    if rate.labelled < rate.judged:
        basis = (
            f"95% interval {span(rate.interval)}, across {items}, corrected by "
            f"{counted(rate.labelled, 'label')}."
        )
    basis += f" The judge alone says {own}."
    if rate.arrived_later:
        basis += f" It leaves out {counted(rate.arrived_later, 'item')} newer than the sample."
    return f"True pass rate: {percent(rate.estimate)}.", basis


def left_out(figures: Figures, people: Consistency) -> str:
    counts = (
        (figures.errors, "item", "on which the judge gave no verdict"),
        (figures.ties, "item", "on which people are tied"),
        (people.not_blind, "answer", "given after seeing a verdict"),
    )
    parts = [f"{counted(count, noun)} {why}" for count, noun, why in counts if count]
    return f"Left out: {'; '.join(parts)}." if parts else ""


def on_people(people: Consistency) -> Verdict:
    if not people.n:
        reason = "No item has been reviewed by two people. Raise a new queue's reviews per item."
        return Verdict("unsure", "Nothing to compare yet.", reason)
    items = counted(people.n, "item")
    if people.alpha is None:
        reason = f"Everyone gave one and the same answer on {items}, so alpha is not defined."
        return Verdict("unsure", "People never differ.", reason)
    reason = f"Krippendorff's alpha is {decimal(people.alpha)} over {items}."
    if people.n < ENOUGH:
        return Verdict("unsure", "Too few items to tell.", reason)
    if people.alpha >= _RELIABLE_ALPHA:
        return Verdict("good", "People agree with each other.", reason)
    if people.alpha >= _TENTATIVE_ALPHA:
        return Verdict("unsure", "People mostly agree.", f"{reason} Aim for {_RELIABLE_ALPHA}.")
    advice = "Make the rubric clearer before measuring a judge against it."
    return Verdict("bad", "People often disagree.", f"{reason} {advice}")


def people_cards(people: Consistency) -> list[Card]:
    if not people.n:
        return []
    return [
        _kappa_card(
            f"Krippendorff's alpha ({people.level})", people.alpha, "1 is perfect, 0 is chance"
        ),
        Card("Reviewed more than once", f"{people.n:,}", f"By {counted(people.count, 'reviewer')}"),
        Card("Disputed", f"{people.disputed:,}", f"{people.settled:,} settled"),
        Card("Tied", f"{people.ties:,}", "Left out until settled"),
    ]
