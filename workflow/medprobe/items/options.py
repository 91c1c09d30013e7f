"""An item's options, from columns, a list or a mapping."""

import hashlib
import re
from collections.abc import Sequence
from string import ascii_uppercase as LETTERS
from typing import Any, NamedTuple

from medprobe.items.files.values import BadValue, as_text, is_blank, is_true, name_key, quote, trimmed_text
from medprobe.items.listings import split_question, without_letters
from medprobe.items.literals import parse_literal
from medprobe.items.names import option_label
from medprobe.items.padding import FILLERS
from medprobe.items.references import referring_options

LABEL_KEYS = ("letter", "label", "key", "aid", "id")
TEXT_KEYS = ["text", "content", "atext", "value", "option", "answer", "answertext", "optiontext", "choice"]
TEXT_KEYS += ["texto", "texte", "testo", "antwort", "内容", "本文"]
MARK_KEYS = ["correct", "iscorrect", "right", "isright", "isanswer", "iscorrectanswer"]
MARK_KEYS += ["correcta", "correcte", "correta", "corretta", "richtig", "korrekt", "正解", "正确"]
LABEL = re.compile("[A-Ea-e0-5]")
NAMES_LABELS = re.compile(r"\b[A-Eb-d1-5]\b", re.ASCII)
AS_LIST = 'Write them as ["first", "second"] or {"A": "first", "B": "second"}, or give each a column.'


class Options(NamedTuple):
    texts: list[str]
    first_label: int | None = None
    """0 or 1, if the file numbers them."""
    marked: str = ""
    """The letters of those that say of themselves that they are right."""


def from_values(values: Sequence[Any], first_label: int | None = None, all_needed: bool = False) -> Options:
    """Blanks at the end mean that this item has fewer options."""
    count = len(values)
    while count and not all_needed and is_blank(values[count - 1]):
        count -= 1
    if not 2 <= count <= len(LETTERS):
        found = "only 1 option" if count == 1 else f"{count} options"
        raise BadValue(f"it has {found}", "Give each item 2 to 26 options.")
    texts = [trimmed_text(value, "an option") for value in values[:count]]
    if not all(texts):
        blank = ", ".join(letter for letter, text in zip(LETTERS, texts, strict=False) if not text)
        raise BadValue(
            f"option {blank} is blank",
            'Fill it in. If it was "None" or "NA", a program such as pandas has erased it.',
        )
    return Options(texts, first_label)


def from_field(value: Any) -> Options:
    if is_blank(value):
        raise BadValue("the options are missing", AS_LIST)
    if isinstance(value, str):
        value = _split(value)
    if isinstance(value, dict):
        labels, texts = _pick(value, LABEL_KEYS), _pick(value, TEXT_KEYS)
        if isinstance(labels, list) and isinstance(texts, list) and len(labels) == len(texts):
            return _from_entries(*_by_label(labels, texts))
        return _from_entries(*_by_label(list(value), list(value.values())))
    if not isinstance(value, list):
        raise BadValue(f"the options {quote(value)} are no list or mapping", AS_LIST)
    labels = [_pick(entry, LABEL_KEYS) for entry in value]
    try:
        ordered = _by_label(labels, value) if labels.count(None) < len(labels) else (value, None)
    except BadValue:
        if not any(map(_is_marked, value)):
            raise
        ordered = value, None  # These are a database's ids, which no answer needs.
    return _from_entries(*ordered)


def from_right_and_wrong(question: str, right: Any, wrong: Any) -> Options:
    """In an order that follows from the texts alone, so that the right one is not always first."""
    if len(wrong) == 1:
        wrong = _split(wrong[0]) if isinstance(wrong[0], str) else wrong[0]
    if not isinstance(wrong, list):
        raise BadValue(f"the wrong options {quote(wrong)} are no list", 'Write them as ["first", "second"].')
    others = [as_text(entry) for entry in wrong if not is_blank(entry)]
    if LABEL.fullmatch(as_text(right)) and not any(len(text) < 3 or text[0].isdecimal() for text in others):
        raise BadValue(
            f"the answer {quote(right)} is a letter or number, but no option has one", "Give its text."
        )
    texts = from_values([right, *(entry for entry in wrong if not is_blank(entry))]).texts
    referring = [texts[position] for position in referring_options(texts)]
    if by_label := [text for text in referring if NAMES_LABELS.search(text)]:
        found = f"the option {quote(by_label[0])} names others, which stand in no order"
        raise BadValue(found, "Give the options in their order, and the answer as a letter.")
    texts.sort(key=lambda text: hashlib.sha256(f"{question}:{text}".encode()).digest())
    return Options(sorted(texts, key=lambda text: (text in FILLERS, text in referring)))


def marks_answer(value: Any) -> bool:
    try:
        return bool(from_field(value).marked)
    except BadValue:
        return False


def _split(text: str) -> Any:
    if (parsed := parse_literal(text)) is not None:
        return parsed
    lines = without_letters([line.strip() for line in text.splitlines() if line.strip()])
    if lines and len(lines) > 1:
        return lines
    if "|" in text and text.lstrip()[0] not in "[{":
        return text.split("|")
    if (listing := split_question(f"?\n{text}")) and listing.question == "?":
        return dict(enumerate(listing.options, 1)) if listing.first_label else listing.options
    return text


def _pick(entry: Any, keys: Sequence[str], default: Any = None) -> Any:
    if not isinstance(entry, dict):
        return default
    named = {name_key(str(key)): value for key, value in entry.items()}
    return next((named[key] for key in keys if key in named), default)


def _by_label(names: list[Any], entries: list[Any]) -> tuple[list[Any], int | None]:
    """In the order of their labels, which must run without a gap: the answer refers to them."""
    if names == list(LETTERS[: len(entries)]):
        return entries, None
    labels = [label for name in names if (label := option_label(name_key(as_text(name))))]
    positions = [label.position for label in labels]
    numbered = any(label.numbered for label in labels)
    first = int(numbered and 0 not in positions)
    if sorted(positions) != list(range(first, first + len(entries))) or len({x.numbered for x in labels}) > 1:
        found = ", ".join(map(as_text, names))
        raise BadValue(f"the options are labelled {quote(found)}", "Label them A, B, C, ... or 1, 2, 3, ...")
    by_position = dict(zip(positions, entries, strict=True))
    return [by_position[position] for position in sorted(positions)], first if numbered else None


def _from_entries(entries: list[Any], first_label: int | None = None) -> Options:
    """Each entry is an option's text, or an object that holds it."""
    if dict not in map(type, entries):
        return from_values(entries, first_label)
    texts = from_values([_pick(entry, TEXT_KEYS, entry) for entry in entries]).texts
    return Options(
        texts, first_label, "".join(LETTERS[n] for n in range(len(texts)) if _is_marked(entries[n]))
    )


def _is_marked(entry: Any) -> bool:
    return is_true(_pick(entry, MARK_KEYS))
