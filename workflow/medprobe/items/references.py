"""Options that depend on one another, so that changing the list would change what they mean."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from string import ascii_uppercase as LETTERS
from typing import Literal

from medprobe.core import languages
from medprobe.core.phrases import UNSPACED, Words, language_counts, words_of
from medprobe.items.listings import carry_labels, without_letters

REFERENCE_LENGTH = 300
"""Only the start of a longer option is searched, which bounds the time that the patterns take."""
# The pieces of an option such as "All except A" or "以上都对". One with any other word says something itself.
PIECE = (
    r"[\W_]*+(?:(?P<all>{none}|{all})|(?P<above>{above})|(?P<option>{option}|{answer})|(?P<label>(?<!\w-)[a-j1-9]\b)"
    r"|(?P<verdict>{wrong}|{best})|(?P<link>{and}|{or}|{not}|{but})|(?P<linking>{linking})|(?P<other>{is}|{article})"
    r"|(?P<run>(?<=both |ther )[a-e]{2}\b)|\Z)"
)
# These refer whatever else the option says. After a number, "以上" is "or more".
PHRASE = (
    r"\D*?(?<![个個种種]){refers}|(?:(?:all|both) are \w+|not listed|same as [a-e])\W*\Z"
    r"|(?:{all}|{none})(?: {linking}| {article}){0,2} (?:{above} \w+|\w+ {above})\W*\Z"
    r"|(?:both )?{option} \(?[a-e1-5]\)?(?:,| {and}| {or}) \(?[a-e1-5]\b"
)
JOINED = re.compile(r"\b[a-j] ?[,+、] ?[a-j]\b|\b\d\W+[eoy]\W+\d|[a-j] [eoy] [a-j]|\ba t\w+ [c-j]\b")
JUDGED = r"\b[a-j1-9]\b\W*(?:{is} ?)?(?:{not} ?)?(?:{best}|{wrong})|{is} (?:{best}|{wrong})"
SCRIPT_CHANGE = re.compile(rf"(?<=[{UNSPACED}])(?=[a-z\d])|(?<=[a-z\d])(?=[{UNSPACED}])")
GENOTYPE = re.compile(r"(?:([a-z])\1\W*)+", re.IGNORECASE)


def referring_options(options: Sequence[str]) -> list[int]:
    """Positions of options such as "All of the above" and "Both A and B"."""
    words = words_of(*languages.load())
    kinds = [_kind(option[:REFERENCE_LENGTH], words) for option in options]
    # "1 and 2" beside ordinary options. If all look like this, they refer to statements in the question.
    referring = ("refers", "combines") if kinds.count("plain") >= 2 else ("refers",)
    return [position for position, kind in enumerate(kinds) if kind in referring]


def none_of_the_others(question: str, options: Sequence[str], language: str = "") -> str:
    """That option, in the language that the item is said to be in, or clearly is in, or else in English."""
    known = {code: words for code, words in languages.load().items() if words["language.none_of_the_others"]}
    said = re.split("[-_]", language.strip().lower())[0]
    names = {name.lower(): code for code in known for name in (code, *known[code]["language.names"])}
    if not (code := names.get(said)):
        counts = language_counts(" ".join([question, *options]))
        (first, most), (_, fewer) = [*counts.most_common(2), ("en", 0), ("en", 0)][:2]
        code = first if first in known and most > max(fewer, 3 * counts["en"], 1) else "en"
    return known[code]["language.none_of_the_others"][0]


def duplicate_options(options: Sequence[str]) -> list[int]:
    """Positions of options with the same text. Case counts only in symbols (Co) and genotypes (aaBb)."""
    texts = [" ".join(unicodedata.normalize("NFC", option).split()).removesuffix(".") for option in options]
    if len(set(map(str.casefold, texts))) == len(texts):
        return []
    keys = [text if len(text) < 4 or GENOTYPE.fullmatch(text) else text.casefold() for text in texts]
    return [n for n, key in enumerate(keys) if keys.count(key) > 1]


def is_tied_to_letters(question: str, options: Sequence[str]) -> bool:
    """Whether the options carry their own labels, or the question lists them under their letters."""
    if list(options) == list(LETTERS[: len(options)]) or without_letters(options) or carry_labels(options):
        return True
    return all(
        option in question
        and re.search(rf"\b[{letter}{letter.lower()}][.):]\s*{re.escape(option)}", question)
        for letter, option in zip(LETTERS, options, strict=False)
    )


def _kind(option: str, words: Words) -> Literal["refers", "combines", "label", "plain"]:
    if option.strip(".") == "ALL":  # the leukaemia
        return "plain"
    text = option.lower().replace("&", " and ")
    if not text.isascii():
        text = SCRIPT_CHANGE.sub(" ", unicodedata.normalize("NFKC", text).replace("’", "'"))
    text = " ".join(text.split())
    if words[PHRASE].match(text):
        return "refers"
    pieces, position = Counter[str | None](), 0
    while position < len(text):
        if not (piece := words[PIECE].match(text, position)):
            return "label" if len(text.strip(".")) < 3 else "plain"
        pieces[piece.lastgroup] += 1
        position = piece.end()
    del pieces[None]
    # One number is an amount or a name ("2 or above", "number 3"), unlike that of "option 1 only".
    amount = len(re.findall(r"\d", text)) == 1 and not (pieces["option"] and pieces.total() > 2)
    if pieces["all"] or ((pieces["above"] or pieces["option"]) and pieces.total() > 1 and not amount):
        return "refers"
    joined = pieces["link"] or JOINED.search(text)
    only = pieces["linking"] and pieces.total() == 2 and not re.search(r"[\d-]", text)
    if pieces["label"] and (only or words[JUDGED].search(text) or (pieces["label"] > 1 and joined)):
        return "combines"
    return "label" if pieces["label"] == 1 and pieces.total() < 3 else "plain"
