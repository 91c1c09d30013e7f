"""Which column of a question file holds what."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from medprobe.core.errors import suggest
from medprobe.core.phrases import UNSPACED
from medprobe.core.text import warn_once
from medprobe.items.files.problems import Problems
from medprobe.items.files.shape import OF_EXAM, Row
from medprobe.items.files.values import as_text, name_key, quote
from medprobe.items.listings import lists_options
from medprobe.items.names import (
    Label,
    key_without_instruction,
    key_without_remark,
    known,
    option_label,
    plain_key,
)
from medprobe.items.options import marks_answer

ROLES = ("id", "question", "context", "options", "answer", "image")
MMLU_HEADER = ["question", "A", "B", "C", "D", "answer"]
SAMPLE_ROWS = 50
HINT_ROWS = 2_000
ASKING = ("?", ":", "？", "：")
ASKS = re.compile(r"[?:？]$|[是为為か]。?$|（ ?）|哪|下列")
SENTENCE = re.compile(rf"[\s?{UNSPACED}]")
IDEOGRAPH = re.compile(f"[{UNSPACED}]")
ADDRESS = re.compile(r"(?:url|uri|src|path|file|link|地址)s?$")
PICTURE_FILE = re.compile(r"\.(?:png|jpe?g|gif|webp|tiff?|bmp|svg)\W{0,3}$", re.IGNORECASE)
IMAGE_FLAG = re.compile(
    r"(has|needs?|requires?|with|contains|tiene|tem|possui|hat?)"
    r"(image[nm]?|img|figur[ae]|picture|bild|immagine)s?"
    r"|image(required|needed)|(is)?multimodal|(?P<negated>(is)?textonly)"
)
WRONG = re.compile(r"(?:distract[oe]r|(?:incorrect|wrong)(?:answer|option|choice)?)(?:s|[0-9]+)")

Given = Mapping[str, Any]
"""A dataset's `columns` setting, without the roles that it leaves out."""


@dataclass(frozen=True)
class Layout:
    question: str
    answers: list[str]
    """MedQA gives the answer twice, as a letter and as text. Empty if the options mark it."""
    id: list[str]
    """Joined with a hyphen. Empty if items are numbered."""
    context: str | None
    images: list[str]
    """The first that is filled in counts."""
    option_list: str | None
    option_columns: list[str]
    wrong_columns: list[str]
    """Where there are no options, these and the answer's text make them."""
    first_label: int | None
    """0 or 1, if the option columns are numbered."""
    yes_no_maybe: bool
    """Whether these are the options where no column has any. Otherwise the question lists them."""


def header_score(names: Sequence[str], given: Given) -> int:
    names = [name for name in names if len(name) < 200]
    keys = {
        key_of(name) for name in names for key_of in (name_key, key_without_remark, key_without_instruction)
    }
    found = {role for role in ROLES if keys.intersection(known(role))}
    found.update(role for role in ("question", "answer") if keys.intersection(known(f"vague_{role}")))
    for role, named in given.items():
        if name_key(named if isinstance(named, str) else "".join(named[:1])) in keys:
            found.add(role)
    if _option_families(names) or any(map(_holds_wrong_options, names)):
        found.add("options")
    is_header = len(found) > 1 and ("question" in found or found >= {"answer", "options"})
    return len(found) if is_header else 0


def implied_header(rows: Sequence[Sequence[str]]) -> list[str] | None:
    """MMLU's files have no header: a question, four options and a letter.

    An id or topic, a question and three options are as wide, and must not pass for that.
    """
    if any(any(row[6:]) for row in rows) or len(rows[0]) < 6 or not re.fullmatch("[A-Da-d]", rows[0][5]):
        return None
    rows = [row for row in rows if len(row) >= 6]
    sentences = sum(
        len(row[0].split()) > 2 or row[0].endswith(ASKING) or len(IDEOGRAPH.findall(row[0])) > 12
        for row in rows
    )
    asks_second = sum(bool(ASKS.search(row[1])) for row in rows)
    return MMLU_HEADER if sentences > len(rows) / 2 and asks_second < len(rows) / 4 else None


def may_end_early(names: Sequence[str], count: int) -> bool:
    """In `question, answer, A, B, C, topic`, a row that is one short may have its topic under C."""
    options = {name for family in _option_families(names) for _, name in family}
    return names[count - 1] not in options or options.issuperset(names[count:])


def find_layout(
    names: Sequence[str], rows: Sequence[Row], given: Given, yes_no_maybe: bool, problems: Problems
) -> Layout:
    def any_row(column: str | None, holds: Callable[[Any], object]) -> bool:
        return column is not None and any(holds(row.get(column)) for row in rows[:SAMPLE_ROWS])

    search = _Search(names, given, problems)
    plural = [name for name in search.named(["questions"]) if any_row(name, _is_sentence)]  # or a count
    question = search.take(
        search.all("question", "vague_question") or search.instructed("question") or plural
    )
    option_list, option_columns, first_label = search.options()
    search.taken.add(option_list or "")
    answers = search.all("answer") or search.named(known("vague_answer")) or search.instructed("answer")
    if not answers and not any_row(option_list, marks_answer):
        answers = search.named(known("answer_position"))
        if not answers and name_key(option_list or "") == "answers" and any_row(question, lists_options):
            answers, option_list = [option_list or ""], None
    yes_no_maybe = yes_no_maybe or "finaldecision" in map(name_key, answers)
    search.taken.update(answers, option_columns)

    if (
        name_key(option_list or "") == "option"
        and "options" not in given
        and any_row(question, lists_options)
    ):
        option_list = None  # It holds the right one.
    has_options = option_list or option_columns or yes_no_maybe or any_row(question, lists_options)
    wrong = [] if has_options else list(filter(_holds_wrong_options, names))
    if len(set(map(key_without_instruction, wrong))) < len(
        wrong
    ):  # `Distractor 1 - why` beside `Distractor 1`
        search.refuse_choice("options", wrong)
    present = {
        "question": question,
        "answer": answers or any_row(option_list, marks_answer),
        "options": has_options or wrong,
    }
    if missing := [role for role, found in present.items() if not found and role not in given]:
        example = ", ".join(f"{role}: {'[NAME, NAME]' if role == 'options' else 'NAME'}" for role in missing)
        search.refuse(
            f"no column for the {' or the '.join(missing)} among {', '.join(map(quote, names[:30]))}",
            "Give the file a header such as `question, A, B, C, D, answer`, "
            f"or set `columns: {{{example}}}` for this dataset.",
        )

    ids = search.all("id")[:1]
    if "id" not in given:
        if yes_no_maybe:
            ids = ids or search.named(["pubid", "pmid"])[:1]
        if [name_key(name) for name in [*ids, question or ""]] == ["qid", "qtext"]:
            ids = search.named(["name", "exam"])[:1] + ids  # HEAD-QA's numbers restart in each exam.
        if (exam := search.of_exam("id")) and ids and len({as_text(r.get(ids[0])) for r in rows}) < len(rows):
            ids = exam[:1] + ids
        ids = ids or [name for name in search.named(known("row_number")) if _numbers(rows, name)][:1]
    cases = search.of_exam("context", "question")
    contexts = search.all("context") + cases
    if len(contexts) > 1 and (cases or name_key(contexts[0]) != "context"):
        search.refuse_choice("context", contexts)
    context, images = search.take(contexts), search.images()
    search.taken.update(images)
    if search.failed:
        problems.check()
    is_free = not ids and len(rows) > 1 and names[0] not in {*search.taken, *wrong}
    if is_free and _numbers(rows, names[0]) and re.fullmatch(r"(?!0$)\S+", as_text(rows[0].get(names[0]))):
        warn_once(
            f"{problems.source}: items are numbered from 0. "
            f"To take their ids from the first column, set `columns: {{id: {quote(names[0])}}}`."
        )
    for name in (name for name in names if name not in search.taken):
        values = [as_text(row.get(name)).strip() for row in rows[:HINT_ROWS]]
        if hint := _hint(name, values, answers, context):
            warn_once(f"{problems.source}: the column {quote(name)} is not used. {hint}")
    return Layout(
        question or "",
        answers,
        ids,
        context,
        images,
        option_list,
        option_columns,
        wrong,
        first_label,
        yes_no_maybe,
    )


def _hint(name: str, values: list[str], answers: list[str], context: str | None) -> str:
    """What to do about a column that the items may be wrong without. It may as well explain the answer."""
    key = name_key(name.removeprefix(OF_EXAM))
    if not context and key in known("vague_context") and any(map(_is_sentence, values)):
        return f"If the model needs it to answer, set `columns: {{context: {quote(name)}}}`."
    if any(map(PICTURE_FILE.search, values)):
        return f"If its pictures are needed to answer, set `columns: {{image: {quote(name)}}}`."
    if key.endswith("2") and f"{key[:-1]}1" in map(name_key, answers) and any(values):
        return 'If it holds further right answers, put them all in one column, as in "A, C".'
    return ""


def image_flags(names: Sequence[str]) -> dict[str, bool]:
    """The true-or-false columns that tell of an image, and whether each says that there is none."""
    return {name: bool(flag["negated"]) for name in names if (flag := IMAGE_FLAG.fullmatch(name_key(name)))}


def _is_sentence(value: Any) -> bool:
    return bool(SENTENCE.search(as_text(value).strip()))


def _holds_wrong_options(name: str) -> bool:
    return bool(WRONG.fullmatch(key_without_instruction(name)))


def _numbers(rows: Sequence[Row], name: str) -> bool:
    """Whether this column gives each row a number of its own."""
    values = {as_text(row.get(name)).strip() for row in rows}
    return len(values) == len(rows) and all(re.search(r"\d", value) for value in values)


class _Search:
    def __init__(self, names: Sequence[str], given: Given, problems: Problems) -> None:
        self.names = names
        self.problems = problems
        self.failed = False
        self.given = {
            role: [
                found
                for name in ([named] if isinstance(named, str) else named)
                for found in self._mapped(role, name)
            ]
            for role, named in given.items()
        }
        self.taken = {name for found in self.given.values() for name in found}

    def all(self, role: str, *more: str) -> list[str]:
        return self.given[role] if role in self.given else self.named(known(role, *more), role)

    def take(self, found: list[str]) -> str | None:
        self.taken.update(found[:1])
        return next(iter(found), None)

    def named(self, keys: Sequence[str], role: str | None = None) -> list[str]:
        return self._matching(keys, role, plain_key) or self._matching(keys, role, key_without_remark)

    def instructed(self, role: str) -> list[str]:
        """The last resort, since `Answer - explanation` has the shape of `Answer - choose one`."""
        return self._matching(known(role, f"vague_{role}"), role, key_without_instruction)

    def of_exam(self, role: str, *more: str) -> list[str]:
        def key_of(name: str) -> str:
            return name_key(name.removeprefix(OF_EXAM)) if name.startswith(OF_EXAM) else ""

        return [] if role in self.given else self._matching(known(role, *more), None, key_of)

    def images(self) -> list[str]:
        """Where no column is named so and no flag decides, those such as `img_src` or `imagen_url`."""
        found = self.all("image")
        if "image" in self.given:
            return found
        found += self._matching(known("image"), None, key_without_remark) + self.of_exam("image")
        if found or image_flags(self.names):
            return list(dict.fromkeys(found))
        free = (name for name in self.names if name not in self.taken)
        return [name for name in free if ADDRESS.sub("", name_key(name)) in known("image")]

    def options(self) -> tuple[str | None, list[str], int | None]:
        lists = self.all("options")
        if "options" in self.given:
            return (lists[0], [], None) if len(lists) == 1 else (None, lists, None)
        free = [name for name in self.names if name not in self.taken]
        families = _option_families(free, with_instructions=not lists)
        if families:  # Beside option columns, `answers` is the key.
            lists = [name for name in lists if name_key(name) not in known("vague_answer", "option")]
        if len(families) + bool(lists) > 1:
            self.refuse_choice("options", lists[:1] + [family[0][1] for family in families])
        if not families:
            return next(iter(lists), None), [], None
        labels, columns = [label for label, _ in families[0]], [name for _, name in families[0]]
        first = labels[0].position
        if [label.position - first for label in labels] != list(range(len(labels))) or first > labels[
            0
        ].numbered:
            self.refuse(
                f"the option columns {', '.join(map(quote, columns))} skip or repeat one",
                "Correct the header, or list the columns in `columns: {options: [...]}`.",
            )
        return None, columns, first if labels[0].numbered else None

    def refuse_choice(self, role: str, names: Sequence[str]) -> None:
        self.refuse(
            f"{' and '.join(map(quote, names))} could each hold the {role}",
            f"Rename one, or choose with `columns: {{{role}: ...}}`.",
        )

    def refuse(self, found: str, fix: str) -> None:
        self.failed = True
        self.problems.add(None, found, fix)

    def _matching(self, keys: Sequence[str], role: str | None, key_of: Callable[[str], str]) -> list[str]:
        by_key = defaultdict(list)
        for name in self.names:
            if name not in self.taken:
                by_key[key_of(name)].append(name)
        found = [by_key[key] for key in keys if key in by_key]
        for same in found:
            if len(same) > 1 and role:
                self.refuse_choice(role, same)
        return [same[0] for same in found]

    def _mapped(self, role: str, name: str) -> list[str]:
        found = [name] if name in self.names else [n for n in self.names if name_key(n) == name_key(name)]
        if len(found) != 1:
            self.refuse(
                f"`columns.{role}` is {name!r}, which is not one of its columns", suggest(name, self.names)
            )
        return found[:1]


def _option_families(names: Sequence[str], with_instructions: bool = True) -> list[list[tuple[Label, str]]]:
    """Each set of columns like `opa, opb` or `Option 1, Option 2`, in the order of their labels."""
    found: list[list[tuple[Label, str]]] = []
    for key_of in (name_key, key_without_instruction):
        families = defaultdict(list)
        for name in names:
            if label := option_label(key_of(name)):
                families[label.prefix, label.numbered].append((label, name))
        for family in found:  # `Answer 3 (optional)` goes on from `Answer 2`.
            if (last := family[-1][0]).prefix:
                family += sorted(each for each in families[last[:2]] if each[0] > last)
        if found or (key_of is key_without_instruction and not with_instructions):
            break
        for (prefix, _), family in families.items():
            family.sort()
            if not prefix:  # A column `n` or `x`, far from the run A, B, C, is something else.
                family = [member for n, member in enumerate(family) if member[0].position <= n + 2]
            if len(family) > 1 and family[0][0].position <= 2:
                found.append(family)
    return found
