"""Options that are listed in running text, under letters or numbers."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from string import ascii_uppercase as LETTERS
from typing import Any, NamedTuple

from medprobe.items.files.values import as_text, name_key
from medprobe.items.names import known

LABELLED = re.compile(r"\(?([A-Za-z])[.):]\s+(\S.*)", re.DOTALL)
LIST_START = re.compile(r"(?<!\S)\(?[Aa][.):]\s")
HEADING = re.compile(r"(?:\w+ )?\w+ ?[:：]$")
LABELS = ("[A-ZＡ-Ｚ]", "[a-zａ-ｚ]", "1[0-9]|[1-9１-９]")
STYLES = (
    r"^[ \t]*(?:[-*•] )?[(（\[]?({})(?:[.:](?!\d)|[)\]）．：、]| [-–] )",
    r"[(（]({})[)）]",
    r"(?<![^\s?？。）：])({})[)）．：、]",
    r"(?<![^\s?？。）：])({})[.:](?:\s|(?=[^\x00-\u2e7f]))",
    r"^[ \t]*({})\s",
)
MARKERS = [re.compile(style.format(label), re.MULTILINE) for label in LABELS for style in STYLES]
MARKERS.append(re.compile("([①-⑳])"))
RUN_TOGETHER = re.compile(r"(?:(?<=[?？。）):：\n])|(?<=[?？。）):：] )|(?!A))([A-Z])[、．]")
"""As in "…？A、肝B、胰", where nothing sets a label off from the option before it."""
# Not the first number of "1 - 2 days", "1:1" or "①②".
OWN_LABELS = [re.compile(STYLES[0].format(label) + r"(?! ?[\dº°ª])") for label in LABELS]
OWN_LABELS.append(re.compile(r"([①-⑳](?!\W?[①-⑳])|[Ａ-Ｚａ-ｚ](?=\s))"))
SENTENCE_END = re.compile(r"[?？:：。\n]|\. ")


class Listing(NamedTuple):
    question: str
    options: list[str]
    first_label: int | None


def without_letters(texts: Sequence[str]) -> list[str] | None:
    """The texts of "A. x", "B. y", ..., or None unless each starts with its own letter."""
    matches = [LABELLED.fullmatch(text) for text in texts]
    bare = [m[2] for letter, m in zip(LETTERS, matches, strict=False) if m and m[1].upper() == letter]
    return bare if len(bare) == len(texts) else None


def carry_labels(texts: Sequence[str]) -> bool:
    """Whether each option starts with its own letter or number, as in "(A)x", "1. x" or "① x"."""
    are_ordinals = len({text[1:] for text in texts}) == 1 and len(texts[0]) > 3  # "1. Trimenon"
    return not are_ordinals and any(
        all((found := marker.match(text)) and _position(found) == n for n, text in enumerate(texts))
        for marker in OWN_LABELS
    )


def split_question(text: str) -> Listing | None:
    """The question and the options that end it. None if there is any doubt."""
    runs = [run for marker in MARKERS if len(run := _last_run(marker, text)) > 1]
    together = _last_run(RUN_TOGETHER, text)
    if len(together) > 2 and all(_gives_way(run, together) for run in runs):
        listing = _cut(text, together)
        # In "D、维生素E、维生素K", E is no label.
        return None if listing and any(a in (b, b[:-1]) for a, b in pairwise(listing.options)) else listing
    lines = [run for run in runs if _starts_lines(run) and not run[0][1].isdigit()]
    if lines and (listing := _cut(text, lines[0])):
        return listing
    chosen = None
    for run in sorted(runs, key=lambda run: run[0].start(1)):
        if chosen is None or _supersedes(text, run, chosen):
            chosen = run
        elif run[0].start(1) < chosen[-1].start(1) < run[-1].start(1) and not _starts_lines(chosen):
            return None  # Each list cuts the other's options in two.
    return _cut(text, chosen) if chosen else None


def _gives_way(run: list[re.Match[str]], together: list[re.Match[str]]) -> bool:
    """Whether a list is only the start of one that runs together, or numbered statements before it."""
    if run[0][1].isdigit():
        return run[-1].end() < together[0].start(1)
    return run[0].start(1) == together[0].start(1) and len(run) < min(len(together), 4)


def _supersedes(text: str, later: list[re.Match[str]], earlier: list[re.Match[str]]) -> bool:
    """Whether the earlier of two lists is part of the question, and not the later one part of an option."""
    between = text[earlier[-1].end() : later[0].start(1)]
    follows_statements = earlier[0][1].isdigit() and not later[0][1].isdigit() and bool(between.strip(" (（"))
    outlasts = later[-1].start(1) > earlier[-1].start(1) and not _cut(text, earlier)
    return bool(SENTENCE_END.search(between)) or follows_statements or outlasts


def _starts_lines(run: list[re.Match[str]]) -> bool:
    return run[0].re.pattern.startswith("^")


def _position(marker: re.Match[str]) -> int:
    label = unicodedata.normalize("NFKC", marker[1]).upper()
    return int(label) - 1 if label.isdigit() else LETTERS.index(label)


def _last_run(marker: re.Pattern[str], text: str) -> list[re.Match[str]]:
    """The markers from the last A or 1 on."""
    found = list(marker.finditer(text))
    return found[max((n for n, match in enumerate(found) if _position(match) == 0), default=len(found)) :]


def _cut(text: str, run: list[re.Match[str]]) -> Listing | None:
    ends = [*(match.start() for match in run[1:]), len(text)]
    *others, last = (text[m.end() : end].strip().rstrip(",;") for m, end in zip(run, ends, strict=True))
    last = re.sub(r"\n[^\n]{0,40}[:：]$", "", last).strip()  # a closing cue such as "Answer:"
    runs_on = "\n" in last and not any("\n" in option for option in others)
    # In "A. Virus B. Toxin of C. difficile", C is no label.
    is_inline = "\n" not in text[run[0].end() :] and "." in run[-1][0]
    is_species = is_inline and last[:1].islower() and all(option[:1].isupper() for option in others)
    cues = {name_key(word) for word in re.findall(r"\b(\w+) ?[:：]", last)}
    gives_answer = not cues.isdisjoint(known("answer", "vague_answer"))
    question = _without_heading(text[: run[0].start()].strip())
    if [*map(_position, run)] != [*range(len(run))] or runs_on or gives_answer or is_species or not question:
        return None
    return Listing(question, [*others, last], 1 if run[0][1].isdigit() else None)


def lists_options(question: Any) -> bool:
    return split_question(as_text(question)) is not None


def without_restated_options(question: str, texts: Sequence[str]) -> str:
    """MedXpertQA ends each question with its options, which would show them twice and undo any variant."""
    if not question.endswith(texts[-1]):
        return question
    starts = [
        match.start() for match in LIST_START.finditer(question) if question.startswith(texts[0], match.end())
    ]
    listing = "".join(letter + text for letter, text in zip(LETTERS, texts, strict=False))
    if starts and _alphanumeric(question[starts[-1] :]) == _alphanumeric(listing):
        return _without_heading(question[: starts[-1]].strip()) or question
    return question


def _without_heading(question: str) -> str:
    """Without a last "Answer choices:"."""
    heading = HEADING.search(question, max(0, len(question) - 50))
    for words in (heading[0], heading[0].partition(" ")[2]) if heading else ():
        if name_key(words) in known("options") and name_key(words) not in known("vague_answer"):
            return question.removesuffix(words).strip()
    return question


def _alphanumeric(text: str) -> str:
    return re.sub(r"\W", "", text).casefold()
