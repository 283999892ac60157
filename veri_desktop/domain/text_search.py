"""What a search matches, in any script, and the words that an index needs for it."""

import operator
import re
import unicodedata

from veri_desktop.domain import exact_json
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.targets import WITHHELD_MARKER, Content
from veri_desktop.domain.wording import printable

# Scripts that join words or particles with no space: Hebrew, Arabic, Thai to Myanmar, Khmer, CJK.
_JOINED = (
    "\u0590-\u06ff\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003ffff"
)
_LETTER = rf"[^\W_{_JOINED}]"
# Left to `re` to compile on first use, which is slow for such wide ranges.
_PIECES = rf"({_LETTER}+)|([{_JOINED}]+)|([^\w\s\x00-\x7f])"
_BLOB = 1000  # An ASCII string this long with no space is an image or the like.


def _folded(text: str) -> str:
    return printable(text if text.isascii() else unicodedata.normalize("NFKC", text)).casefold()


def searchable(external_id: str, content: Content) -> str:
    """The record's values, without its keys or its verdicts."""
    texts, waiting = [external_id], [content.read(blind=True).record]
    while waiting:
        value: Json = waiting.pop()
        if isinstance(value, dict):
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value
        elif not isinstance(value, str):
            texts.append("" if value is None else str(value))
        elif "\\" in value and (inner := exact_json.embedded(value)):
            waiting.append(inner)
        elif len(value) < _BLOB or " " in value or not value.isascii():
            texts.append("" if value == WITHHELD_MARKER else value)
    return _folded("\n".join(texts))


def _pairs(run: str) -> list[str]:
    return list(map(operator.add, run, run[1:], strict=False))


def index_words(text: str) -> str:
    """`searchable` text for an index that splits words at ASCII spaces and punctuation."""
    if text.isascii():
        return text
    words: set[str] = set()
    for word, run, symbol in set(re.findall(_PIECES, text)):
        words.update((*run, *_pairs(run)) if run else (word or symbol,))
    return " ".join(words)


class Query:
    """Each word, or "quoted phrase", must be in the text from the start of a word.

    In scripts that do not space their words, it may be anywhere.
    """

    def __init__(self, typed: str) -> None:
        found = re.findall(r'["“”]([^"“”]+)["“”]|(\S+)', _folded(typed))
        self.terms = [term for phrase, word in found if (term := phrase.strip() or word)]

    def matches(self, text: str) -> bool:
        return all(_occurs(term, text) for term in self.terms)

    def words(self) -> list[tuple[str, bool]]:
        """Words that `index_words` gives for every match, each with whether it is only a start."""
        words = []
        for term in self.terms:
            for piece in re.finditer(_PIECES, term):
                is_start = bool(piece[1]) and piece.end() == len(term)
                words += [(word, is_start) for word in _pairs(piece[2] or "") or [piece[0]]]
        return words


def _occurs(term: str, text: str) -> bool:
    place = text.find(term)
    is_letter = re.compile(_LETTER).match
    while place > 0 and is_letter(term) and is_letter(text, place - 1):
        place = text.find(term, place + 1)
    return place >= 0
