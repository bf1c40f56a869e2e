"""The archive's `tweets.js` has only the start of a long post. The rest is in `note-tweet.js`."""

import html
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from fastsub.io.streams import reading
from fastsub.io.tables import json_records, twitter
from fastsub.io.tables.layout import Layout
from fastsub.io.tables.records import Cells, Column
from fastsub.io.tables.remarks import Remarks

_POSTS = re.compile(r"tweets?(-part\d+)?\.js")
_CUT = re.compile(r"((?:@\w+ )*)(.*)…(?: https://t\.co/\w+)*", re.S)
_MENTIONS = re.compile(r"\A(?:@\w+ )+")
_LINK = re.compile(r"https?://\S+")
_KEY_CHARACTERS = 20


def text_column(remarks: Remarks) -> Column | None:
    """If these are an archive's posts, with its notes beside them. No id links the two."""
    path = Path(remarks.path)
    notes_path = path.with_name("note-tweet.js")
    if not (_POSTS.fullmatch(path.name) and notes_path.is_file()):
        return None
    notes = defaultdict[str, list[str]](list)
    with reading(notes_path), notes_path.open(encoding="utf-8") as file:
        for record in json_records.read_document(file, Remarks(notes_path, Layout())):
            if isinstance(note := record.get(twitter.NOTE_TEXT), str):
                note = _MENTIONS.sub("", note)
                notes[_comparable(note)[:_KEY_CHARACTERS]].append(note)

    def whole_text(cells: Cells) -> Any:
        text = twitter.whole_text(cells)
        if not (isinstance(text, str) and "…" in text and (cut := _CUT.fullmatch(text))):
            return text
        start = _comparable(cut[2])
        found = (x for x in notes[start[:_KEY_CHARACTERS]] if _comparable(x).startswith(start))
        return next((cut[1] + note for note in found), text)

    return whole_text


def _comparable(text: str) -> str:
    """The two files shorten a link differently."""
    return " ".join(_LINK.sub("", html.unescape(text)).split())
