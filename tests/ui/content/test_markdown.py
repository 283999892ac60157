import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtGui import QTextCursor, QTextDocument

from veri_desktop.ui.content.markdown import write_markdown
from veri_desktop.ui.content.writer import Writer

pytestmark = pytest.mark.usefixtures("qapp")


def rendered(text):
    document = QTextDocument()
    write_markdown(Writer(QTextCursor(document)), text)
    return document


@pytest.mark.parametrize(
    "text",
    [
        "<ctx>a</ctx>\n__init__\n2*3*4",
        "a<b and x**2 + y**2",
        "(a)*(b)*(c) and _private_",
        r"C:\Users\*\[x] &amp; more",
        "[1]: https://example.com",
        "| a |\n|---|\n| 1 | extra |",
        "7. seven\n7. again\n12) twelve",
        pytest.param("*" * 5000 + "deep" + "*" * 5000, id="deep"),
        pytest.param("|a" * 200 + "\n" + "|-" * 200 + "\n|b" * 300, id="wide"),
        "-5 degrees\n#hashtag",
    ],
)
def test_text_that_only_looks_like_markdown_stays_as_written(text):
    assert rendered(text).toPlainText() == text


def test_real_markdown_is_drawn():
    document = rendered(
        "# Title\n\n**bold** *slant* `code` 这是**重点**内容\n\n```python\nif x:\n    y\n```"
    )
    assert document.toPlainText() == "Title\nbold slant code 这是重点内容\npython\nif x:\n    y"
    assert document.find("bold").charFormat().fontWeight() == 600
    assert document.find("slant").charFormat().fontItalic()
    assert (
        document.find("if").charFormat().foreground()
        != document.find("x").charFormat().foreground()
    )


def test_a_table_is_a_table():
    document = rendered("| a | b |\n|---|---|\n| 1 | 2 |\n\nafter")
    table = document.find("2").currentTable()
    assert (table.rows(), table.columns()) == (2, 2)
    assert document.find("after").currentTable() is None


PIECES = [*'*_`|-#>[]()!<~\\\n =:"', "\n\n", "```", "\n- ", "\n1. ", "\n|-|-|\n", "](", "    "]


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*PIECES, " cat ", " 42 ", " 世界 "]), max_size=30).map("".join))
def test_no_word_ever_vanishes(text):
    document = rendered(text)
    addresses = " ".join(f.toCharFormat().anchorHref() for f in document.allFormats())
    shown = Counter(re.findall("cat|42|世界", document.toPlainText()))
    missing = Counter(re.findall("cat|42|世界", text)) - shown
    assert all(word in addresses for word in missing)
