"""The texts in the `stocked` workspace, and listing its records."""

from veri_desktop.domain.filters import TraceFilter
from veri_desktop.store import browsing

TEXTS = [
    "Refund for ITEM-007",
    "我需要为John生成发票",
    "STRASSE Ünï ＡＢＣ",
    "والكتاب جميل",
    "नमस्ते दुनिया",
]
TEXTS += ['{"said": "one\\ntwo \\u00e9t\\u00e9"}', "50% off 🎉", "ยินดีต้อนรับ"]


def ids(db, **wanted):
    return [int(row.external_id) for row in browsing.page(db, TraceFilter(**wanted))]
