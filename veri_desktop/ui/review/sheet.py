"""The item on screen: its content, its questions, and the answers so far."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from veri_desktop.domain import conversation, exact_json
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.queues import Item, Queue
from veri_desktop.domain.reviews import Comment, Draft, Outcome, Review
from veri_desktop.domain.score_configs import Answer, ConfigSpec, ScoreConfig
from veri_desktop.domain.targets import ABSENT, Parts, Target
from veri_desktop.store import comments, drafts, holds, items, reviews, score_configs, targets
from veri_desktop.store.database import Transaction

MOST_KEYED_LABELS = 9


def keyed_answers(spec: ConfigSpec) -> dict[int, Answer]:
    """The answer that each digit gives. Empty for a question that is answered by typing."""
    if spec.type == "boolean":
        return {1: True, 0: False}
    if spec.type == "categorical" and len(spec.labels) <= MOST_KEYED_LABELS:
        return {digit: label.name for digit, label in enumerate(spec.labels, 1)}
    low, high = spec.bounds
    if isinstance(low, int) and isinstance(high, int) and 0 <= low <= high - 2 and high <= 9:
        return {digit: digit for digit in range(low, high + 1)}
    return {}


def differs(draft: Draft, review: Review) -> bool:
    saved = review.as_draft()
    return any(getattr(saved, f) != getattr(draft, f) for f in ("answers", "note", "correction"))


class Unanswered(Invalid):
    """The sheet's active question has been moved to the one that needs an answer."""


class BadCorrection(Invalid):
    pass


@dataclass
class Sheet:
    item: Item
    target: Target
    review: Review | None  # This reviewer's own, if they have finished the item.
    draft: Draft
    questions: list[ScoreConfig]
    comments: list[Comment]
    other_holders: list[str]
    blind: bool
    active: int = field(init=False)
    _just_keyed: int | None = None

    def __post_init__(self) -> None:
        self.active = self.first_unanswered() or 0

    @cached_property
    def parts(self) -> Parts | None:
        return self.target.read(blind=self.blind)

    @property
    def withholds_verdicts(self) -> bool:
        return bool(self.target.content and self.target.content.layout.get("withheld"))

    def unblind(self) -> None:
        if self.blind and self.withholds_verdicts:
            self.blind = False
            self.__dict__.pop("parts", None)

    def refresh(self, tx: Transaction, queue: Queue, reviewer_id: str) -> None:
        self.item = items.get(tx, queue.id, self.item.id)
        self.review = reviews.standing(tx, self.item.id, reviewer_id)
        self.questions = _questions(tx, queue, self.draft)
        self.active = min(self.active, len(self.questions) - 1)
        self.comments = comments.on_target(tx, self.target.id)
        self.other_holders = holds.other_holders(tx, self.item.id, reviewer_id)
        if self.target.content and not targets.has_content(tx, self.target.id):
            self.target = replace(self.target, content=None)
            self.__dict__.pop("parts", None)

    def typed(self, index: int) -> Answer | None:
        return self.draft.answers.get(self.questions[index].version_id)

    def answer(self, index: int) -> Answer | None:
        """None until what has been typed is a valid answer."""
        spec, typed = self.questions[index].spec, self.typed(index)
        if spec.type == "numeric" and isinstance(typed, str):
            return spec.parse(typed)
        return typed if spec.accepts(typed) else None

    def first_unanswered(self) -> int | None:
        return next((i for i in range(len(self.questions)) if self.answer(i) is None), None)

    def set_answer(self, index: int, answer: Answer | None) -> None:
        self.active, version_id = index, self.questions[index].version_id
        if answer is None or answer == "":
            self.draft.answers.pop(version_id, None)
        else:
            self.draft.answers[version_id] = answer

    def choose(self, index: int, answer: Answer) -> bool:
        """Answers and moves to the next question. True if that was the last answer to give."""
        was_open = self.answer(index) is None
        self.set_answer(index, answer)
        self.move(1)
        self._just_keyed = index
        return self.first_unanswered() is None and (was_open or self.active == index)

    def question_for_decimal(self) -> int | None:
        """A decimal point belongs to the number just keyed, or else to the active one."""
        candidates = (self._just_keyed, self.active)
        numeric = (
            i for i in candidates if i is not None and self.questions[i].spec.type == "numeric"
        )
        return next(numeric, None)

    def leave_text_answer(self) -> None:
        """A text answer has no last key, so leaving its box is what moves on."""
        if self.questions[self.active].spec.type == "text" and self.answer(self.active):
            self.move(1)

    def move(self, offset: int) -> None:
        self.active = max(0, min(self.active + offset, len(self.questions) - 1))
        self._just_keyed = None

    @cached_property
    def original(self) -> tuple[str, bool]:
        """The output as a correction starts from it, and whether that is JSON."""
        output = conversation.answer_of(self.parts.output) if self.parts else ABSENT
        if output is ABSENT:
            return "", False
        return exact_json.as_text(output), not isinstance(output, str)

    def to_review(
        self, outcome: Outcome, reviewer_id: str, corrections_go_to: str | None
    ) -> Review:
        review = Review(
            item_id=self.item.id,
            reviewer_id=reviewer_id,
            outcome=outcome,
            note=self.draft.note if self.draft.note.strip() else None,
            seconds=round(self.draft.seconds, 3),
        )
        if self.review:
            review = replace(review, id=self.review.id, revision=self.review.revision + 1)
        if outcome != "completed":
            return review
        answers, correction = self._answers(), self._correction()
        dataset = self.draft.dataset or (corrections_go_to if correction is not None else None)
        return replace(review, answers=answers, correction=correction, dataset=dataset)

    @property
    def has_unsaved_changes(self) -> bool:
        """Whether a completed review has been edited. Until that is saved, the old one stands."""
        if not self.review or self.review.outcome != "completed":
            return False
        return differs(self.draft, self.review)

    def is_changed_by(self, review: Review) -> bool:
        said = ("outcome", "answers", "note", "correction", "dataset")
        return not self.review or any(getattr(self.review, f) != getattr(review, f) for f in said)

    def _answers(self) -> dict[str, Answer]:
        answers = {}
        for index, question in enumerate(self.questions):
            answer = self.answer(index)
            if answer is None:
                self.active = index
                wanted = question.spec.allowed if self.typed(index) is not None else "an answer"
                raise Unanswered(f"“{question.title}” needs {wanted}.")
            answers[question.version_id] = answer
        return answers

    def _correction(self) -> str | None:
        text = self.draft.correction
        if text is None:
            return None
        if not self.draft.correction_is_json:
            return exact_json.dumps(text)
        try:
            return exact_json.dumps(exact_json.loads(text))
        except Invalid as error:
            message = f"The correction was not saved. {error} Fix it, or choose “Use plain words”."
            raise BadCorrection(message) from None


def load_sheet(
    tx: Transaction, queue: Queue, item: Item, target: Target, reviewer_id: str
) -> Sheet:
    review = reviews.standing(tx, item.id, reviewer_id)
    draft = drafts.load(tx, item.id, reviewer_id) or (review.as_draft() if review else Draft())
    if review and review.correction is not None and draft.dataset == queue.settings.dataset:
        draft.dataset = None  # It went there as a correction, and leaves if that is discarded.
    return Sheet(
        item,
        target,
        review,
        draft,
        _questions(tx, queue, draft),
        comments.on_target(tx, target.id),
        holds.other_holders(tx, item.id, reviewer_id),
        blind=True,
    )


def _questions(tx: Transaction, queue: Queue, draft: Draft) -> list[ScoreConfig]:
    """The queue's pins, except that an answer keeps the version it was given on."""
    by_config = {pin.id: pin for pin in queue.pins}
    unpinned = draft.answers.keys() - {pin.version_id for pin in queue.pins}
    for config in score_configs.by_version_id(tx, unpinned).values():
        by_config[config.id] = config
    return list(by_config.values())
