from hypothesis import given
from hypothesis import strategies as st

from veri_desktop.domain.word_diff import word_diff

texts = st.lists(st.sampled_from(["a", "bb", " ", "\n", ",", "世", "界"])).map("".join)


@given(texts, texts)
def test_the_pieces_spell_both_texts(before, after):
    pieces = word_diff(before, after)
    assert "".join(text for change, text in pieces if change != "added") == before
    assert "".join(text for change, text in pieces if change != "removed") == after


def test_a_rewritten_phrase_is_one_change():
    assert word_diff("You are within sixty days.", "You are past thirty days.") == [
        ("same", "You are "),
        ("removed", "within sixty"),
        ("added", "past thirty"),
        ("same", " days."),
    ]
