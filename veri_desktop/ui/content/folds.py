"""A conversation as cards, and which of them are laid out: all would take too long to show."""

from dataclasses import dataclass, field

from veri_desktop.domain.conversation import Block, Turn
from veri_desktop.domain.messages import DETAILS

# Layout takes time in proportion to the text, so an item opens with this much and no more.
TEXT_STEP = 6_000
LINES_STEP = 40
_CARDS_STEP = 24
_CONTEXT_STEP = 16_000
_MOST_STEPS = 32
_SHORT_CARDS = 8
_OWN_CARD = frozenset({"reasoning", "tool_call", "tool_result"})


@dataclass(frozen=True, slots=True)
class Card:
    key: str
    turn: Turn
    blocks: tuple[Block, ...]


@dataclass(frozen=True, slots=True)
class Gap:
    """Cards left out, and the keys of the runs that grow into it from above and from below."""

    count: int
    noun: str
    above: str = ""
    below: str = ""

    @property
    def key(self) -> str:
        return self.above or self.below


@dataclass
class Folds:
    """What the reader has opened. The keys name cards, and the runs of cards around the gaps."""

    everything: bool = False
    from_start: bool = False
    toggled: set[str] = field(default_factory=set)
    steps: dict[str, int] = field(default_factory=dict)

    def is_open(self, key: str, *, at_first: bool) -> bool:
        return (at_first or self.everything) != (key in self.toggled)

    def scale(self, key: str) -> int:
        return min(self.steps.get(key, 1) * (4 if self.everything else 1), _MOST_STEPS)

    def can_grow(self, key: str) -> bool:
        return bool(key) and self.scale(key) < _MOST_STEPS

    def follow(self, action: str, key: str) -> None:
        if action == "fold":
            self.toggled ^= {key}
        else:
            self.steps[key] = self.steps.get(key, 1) * 4

    def within_budget(self, cards: list[Card]) -> list[Card | Gap]:
        """The cards around the output, and those at the start if the reader has gone there."""
        output = next((i for i, card in enumerate(cards) if card.turn.under_review), len(cards))
        first = output - self._fitting(cards[:output][::-1], "earlier")
        last = output + self._fitting(cards[output:], "later")
        opening = self._fitting(cards[:first], "opening") if self.from_start else 0
        between = Gap(first - opening, "earlier step", below="earlier")
        if opening:
            between = Gap(first - opening, "more step", above="opening", below="earlier")
        after = Gap(len(cards) - last, "later step", above="later")
        pieces: list[Card | Gap] = [*cards[:opening], between, *cards[first:last], after]
        return [piece for piece in pieces if isinstance(piece, Card) or piece.count]

    def _fitting(self, cards: list[Card], key: str) -> int:
        scale, spent = self.scale(key), 0
        for count, card in enumerate(cards):
            if count >= _CARDS_STEP * scale or spent > _CONTEXT_STEP * scale:
                return count
            sizes = (len(b.value) if isinstance(b.value, str) else 500 for b in card.blocks)
            spent += min(sum(sizes), TEXT_STEP)
        return len(cards)


def is_long(cards: list[Card]) -> bool:
    return len(cards) > _SHORT_CARDS


def cards_of(turns: list[Turn]) -> list[Card]:
    """Reasoning and tools get a card each; a turn's other blocks share one."""
    cards = []
    for number, turn in enumerate(turns):
        groups: list[list[Block]] = []
        for block in turn.blocks:
            joins = groups and _OWN_CARD.isdisjoint((block.kind, groups[-1][0].kind))
            if (joins and len(groups[-1]) < 8) or (groups and block.name == DETAILS):
                groups[-1].append(block)
            else:
                groups.append([block])
        for place, group in enumerate(groups or [[]]):
            cards.append(Card(f"{number}.{place}", turn, tuple(group)))
    return cards
