"""Rules for a reply that goes through the options in a list or a table."""

from functools import lru_cache
from itertools import zip_longest

from medprobe.replies.choices import MAX_CHARACTERS, Choice, Passage

_MARK = r"(?:(?P<wrong>[❌✗✘×]|\(f\))|(?P<right>[✓✔✅○⭕]|\([vt]\)))"
_ENTRY = (
    rf"(?:\A|\n|[.;] )[| ]{{0,3}}(?:{_MARK} ?)?(?:{{article}} )?(?:{{option}} ?)?\(?"
    r"(?P<label>[a-z]|\d)(?=[.):]| [-–|(:]| {is}| ?[^\0-\x7f]|(?<![^\n].)(?<!a) |(?<=\| .) )"
)
_VERDICT = (
    r"(?:[-–—:(.,)→|]|\A|{is}|{option_after}|(?=[❌✗✘✓✔✅⭕])) ?"
    r"(?:(?P<wrong>[❌✗✘×]|{wrong}|(?<=\A. ){not} {best})|(?P<right>[✓✔✅○⭕]|{best}|{praise}))"
    r"(?:(?<!\w)|(?! ?\w)| ?{because})"
)
_CELL = r"\| (?:(?P<wrong>x)|(?P<right>o)) \|"
_HEADS_TRUE = r"{best}(?: {option})? {is} ?:\W*\Z"
_OTHERS = r"{others}(?=[^\n.]{0,60}\n)"


def verdicts(passage: Passage) -> Choice | None:
    """The odd one out where each option is called right or wrong, or all right ones if several may be."""
    options, (right, wrong) = passage.options, _judged(passage)
    letters = [each.letter for each in right + wrong]
    whole = len(letters) == len(options.letters)
    if len(set(letters)) < max(len(letters), 3) or (passage.cut_off and not whole):
        return None
    if options.multiple and right and whole:
        return right[-1]._replace(letter="".join(sorted(each.letter or "" for each in right)))
    # Under "The correct options are:", the false one is not chosen.
    asks_for_false = len(wrong) == 1 and whole and not options.multiple
    if asks_for_false and not passage.has(_HEADS_TRUE, passage.lower[: min(right + wrong).start]):
        return wrong[0]
    return right[0] if len(right) == 1 else None


def left_out(passage: Passage) -> Choice | None:
    """The one option that is missing from a list of "the other options"."""
    lower, letters = passage.lower, passage.options.letters
    if not (heading := passage.words[_OTHERS].search(lower, max(len(lower) - MAX_CHARACTERS, 0))):
        return None
    listed = "".join(each["label"] for each in passage.words[_ENTRY].finditer(lower, heading.end())).upper()
    # The token limit may have cut off the last.
    missing = [each for each in letters[: -passage.cut_off or None] if letters.replace(each, "") == listed]
    return Choice(missing[0], *heading.span(), "label") if missing and len(listed) > 2 else None


def is_one_of_several(passage: Passage, choice: Choice) -> bool:
    """Whether a choice is only an entry of a list that calls another entry right too."""
    if len(choice.letter or "") > 1 or not passage.opens_line(choice.start) or passage.lower.count("\n") < 2:
        return False
    right, _ = _judged(passage)
    is_entry = any(choice.start <= each.start < choice.end for each in right)
    return is_entry and len({each.letter for each in right}) > 1


@lru_cache(maxsize=1)
def _judged(passage: Passage) -> tuple[list[Choice], list[Choice]]:
    """The entries that are called right, and those called wrong."""
    lower, words = passage.lower, passage.words
    entries = list(words[_ENTRY].finditer(lower, max(len(lower) - MAX_CHARACTERS, 0)))
    judged: dict[bool, list[Choice]] = {True: [], False: []}
    for entry, following in zip_longest(entries, entries[1:]):
        remark = lower[entry.end() : following.start() + 1 if following else None].partition("\n")[0]
        marked = entry if (entry["right"] or entry["wrong"]) and entry["label"].isalpha() else None
        verdict = marked or words[_VERDICT].search(remark) or words[_CELL].search(remark)
        if verdict and (letter := passage.options.letter(entry["label"])):
            at = entry.start("label")
            judged[bool(verdict["right"])].append(Choice(letter, at, at + 1, "label"))
    return judged[True], judged[False]
