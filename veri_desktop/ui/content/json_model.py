"""JSON as a tree whose nodes are made only when they are looked at."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property

from PySide6.QtCore import QAbstractItemModel, QModelIndex, Qt

from veri_desktop.domain import exact_json
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.wording import printable
from veri_desktop.ui.content.values import summary
from veri_desktop.ui.widgets.table import ROOT, Index

Key = str | int
Entries = Sequence[tuple[Key, Json]]

GROUP_SIZE = 100
_LINE_LIMIT = 200


class Node:
    """A value, or (with `entries`) a run of a long list's or object's members."""

    def __init__(
        self, parent: Node | None, row: int, key: Key, value: Json, entries: Entries | None = None
    ) -> None:
        self.parent, self.row, self.key, self.value = parent, row, key, value
        self.is_group = entries is not None
        self._entries = entries

    @cached_property
    def entries(self) -> Entries:
        if self._entries is not None:
            return self._entries
        inside = exact_json.embedded(self.value) if isinstance(self.value, str) else self.value
        return list(exact_json.children(inside))

    @property
    def has_children(self) -> bool:
        return bool(self.value) if isinstance(self.value, dict | list) else bool(self.entries)

    @cached_property
    def children(self) -> list[Node]:
        entries, size = self.entries, 1
        while len(entries) > size * GROUP_SIZE:
            size *= GROUP_SIZE
        if size == 1:
            return [Node(self, row, *entry) for row, entry in enumerate(entries)]
        runs = (entries[start : start + size] for start in range(0, len(entries), size))
        return [
            Node(self, row, f"{run[0][0]} … {run[-1][0]}", None, run)
            for row, run in enumerate(runs)
        ]

    @cached_property
    def trail(self) -> tuple[Key, ...]:
        """Names this node from one item to the next."""
        return (*self.parent.trail, self.key) if self.parent else ()

    @property
    def path(self) -> str:
        """Such as input[2].content."""
        if self.parent is None:
            return ""
        above = self.parent.path
        if self.is_group:
            return above
        if isinstance(self.key, str) and self.key.isidentifier():
            return f"{above}.{self.key}" if above else self.key
        return f"{above}[{json.dumps(self.key, ensure_ascii=False)}]"

    @property
    def label(self) -> str:
        return printable(str(self.key)[:_LINE_LIMIT]) or '""'

    @property
    def line(self) -> tuple[str, str]:
        return ("", "") if self.is_group else summary(self.value, _LINE_LIMIT)

    @property
    def text(self) -> str:
        """The whole value, for copying."""
        if self.is_group:
            return exact_json.as_text([value for _, value in self.entries])
        return exact_json.as_text(self.value)

    def matches(self, text: str) -> Iterator[Node]:
        """In reading order. `text` is in folded case. Branches that lack it are not opened."""
        for child in self.children:
            in_key = not child.is_group and text in str(child.key).casefold()
            if in_key or (not child.has_children and text in child.text.casefold()):
                yield child
            if child.has_children and child._may_hold(text):
                yield from child.matches(text)

    def _may_hold(self, text: str) -> bool:
        """One search of the branch's JSON, unless escapes could disguise the text there."""
        whole = self._folded_json
        return text in whole or "\\u" in whole or any(mark in text for mark in '"\\/\t')

    @cached_property
    def _folded_json(self) -> str:
        return exact_json.dumps(self.entries if self.is_group else self.value).casefold()


class JsonModel(QAbstractItemModel):
    def __init__(self) -> None:
        super().__init__()
        self.root = Node(None, 0, "", {})

    def show(self, value: Json) -> None:
        self.beginResetModel()
        self.root = Node(None, 0, "", value)
        self.endResetModel()

    def node(self, index: Index) -> Node:
        node: Node = index.internalPointer() if index.isValid() else self.root
        return node

    def index_of(self, node: Node) -> QModelIndex:
        return self.createIndex(node.row, 0, node) if node.parent else ROOT

    def index(self, row: int, column: int, parent: Index = ROOT) -> QModelIndex:
        children = self.node(parent).children
        if column or not 0 <= row < len(children):
            return ROOT
        return self.createIndex(row, 0, children[row])

    def parent(self, index: Index = ROOT) -> QModelIndex:  # type: ignore[override]
        above = self.node(index).parent
        return self.index_of(above) if above else ROOT

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.node(parent).children)

    def hasChildren(self, parent: Index = ROOT) -> bool:
        return self.node(parent).has_children

    def columnCount(self, parent: Index = ROOT) -> int:
        return 1

    def data(self, index: Index, role: int = 0) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole or not index.isValid():
            return None
        node = self.node(index)
        return f"{node.label}  {node.line[0]}"
