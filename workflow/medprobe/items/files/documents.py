"""JSON and JSON Lines, told apart by their content: MedMCQA's `dev.json` holds lines."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any, TextIO

from medprobe.items.files.problems import Problems
from medprobe.items.files.shape import MAX_NESTING, OF_EXAM, Row, Rows, Shape, too_deep
from medprobe.items.files.values import BadValue, TypedFloat, quote

SPACE = re.compile(r"\s*")
MEND = "Correct the JSON there. It allows no comments, no ``` around it and no comma before ] or }."


def _object(pairs: list[tuple[str, Any]]) -> Row:
    """JSON readers keep the last of two equal keys, which would drop an option or a whole item."""
    found = dict(pairs)
    if len(found) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise BadValue(f"the key {quote(key)} appears twice in one object", "Rename or delete the duplicate.")
    return found


DECODER = json.JSONDecoder(
    object_pairs_hook=_object,
    parse_float=TypedFloat,
    parse_constant=lambda name: None if name == "NaN" else name,  # pandas' word for an empty field
    strict=False,
)


def read_json(file: TextIO, shape: Shape, problems: Problems) -> Rows:
    start = list(islice(filter(None, map(str.strip, file)), 2))
    first = start[0] if start else ""
    named_lines = not file.name.lower().endswith(".json") and first != "{" and not first.startswith("[")
    has_lines = len(start) == 2 and first.endswith("}") and all(line[0] == "{" for line in start)
    file.seek(0)
    problems.unit = "line"
    if named_lines or has_lines:
        yield from _lines(file, shape, problems)
        return
    document = _parse(file.read(), problems)
    problems.unit = "row"
    for number, row in enumerate(_entries(document, shape, problems), 1):
        if _is_row(row, number, problems):
            shape.check_values(row, number, problems)
            yield number, row


def _lines(file: TextIO, shape: Shape, problems: Problems) -> Rows:
    for number, line in enumerate(file, 1):
        # Files that were joined keep a byte-order mark in the middle.
        if not (line := line.strip().lstrip("\ufeff")):
            continue
        if number > 2 * shape.max_rows:
            raise shape.too_many_rows(problems)
        try:
            row = DECODER.decode(line)
        except BadValue as error:
            problems.add(number, error.found, error.fix)
        except ValueError as error:
            problems.add(number, _invalid(error), "Write one complete JSON object on each line.")
        except RecursionError:
            raise too_deep(number, problems) from None
        else:
            if _is_row(row, number, problems):
                if len(line) > shape.max_field or line.count("[") + line.count("{") > MAX_NESTING:
                    shape.check_values(row, number, problems)
                yield number, row


def _parse(text: str, problems: Problems) -> Any:
    """One document, or a list of several that follow each other."""
    documents = []
    end = 0
    try:
        while (space := SPACE.match(text, end)) and space.end() < len(text):
            document, end = DECODER.raw_decode(text, space.end())
            documents.append(document)
    except BadValue as error:
        raise problems.fatal(None, error.found, error.fix) from None
    except ValueError as error:
        raise problems.fatal(getattr(error, "lineno", None), _invalid(error), MEND) from None
    except RecursionError:
        raise too_deep(None, problems) from None
    return documents[0] if len(documents) == 1 else documents


def _invalid(error: ValueError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"invalid JSON at column {error.colno} ({error.msg.removesuffix(' at')})"
    return "a number has thousands of digits"


def _is_row(row: Any, number: int, problems: Problems) -> bool:
    if not isinstance(row, dict):
        problems.add(
            number, f"{quote(row)} is not a JSON object", "Write each row as {...}, with named fields."
        )
    return isinstance(row, dict) and bool(row)


def _entries(document: Any, shape: Shape, problems: Problems) -> Iterator[Any]:
    """The rows of a document, wherever in it they are."""
    if isinstance(document, list):
        return (row for entry in document for row in _nested(entry, shape))
    if isinstance(document, dict):
        if shape.header_score(list(document)) and not _lists_of_rows(document, shape):
            return _transposed(document) or iter([document])
        if isinstance(document.get("exams"), dict):
            return _exam_questions(document, problems)
        if len(lists := _lists_of_rows(document, shape) or _lists_of_objects(document)) == 1:
            return _entries(document[lists[0]], shape, problems)
        if lists:
            found = f"{', '.join(map(quote, lists[:10]))} each hold a list of {shape.holds}"
            raise problems.fatal(None, found, "Keep one list in each file.")
        if all(isinstance(value, dict) for value in document.values()):
            return ({"id": key, **value} for key, value in document.items())
        if all(value in ("yes", "no", "maybe") for value in document.values()):
            fix = "Give ori_pqal.json, with `benchmark: pubmedqa` and `split: test` for these ids."
            raise problems.fatal(None, "it holds PubMedQA's answers but no questions", fix)
        return iter([document])
    raise problems.fatal(None, f"it holds no list of {shape.holds}", "Write a list of JSON objects.")


def _nested(entry: Any, shape: Shape) -> list[Any]:
    """An exam's questions, each with what the exam says of all, or else the entry itself."""
    key = next((key for key in ("questions", "Questions") if isinstance(entry, dict) and key in entry), None)
    if not key or shape.header_score(list(entry)):
        return [entry]
    if entry[key] != [] and _lists_of_rows(entry, shape) != [key]:
        return [entry]
    shared = {OF_EXAM + name: value for name, value in entry.items() if name != key}
    return [row | shared if isinstance(row, dict) else row for row in entry[key]]


def _lists_of_objects(document: Row) -> list[str]:
    return [
        key
        for key, value in document.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    ]


def _lists_of_rows(document: Row, shape: Shape) -> list[str]:
    return [key for key in _lists_of_objects(document) if shape.header_score(list(document[key][0]))]


def _transposed(document: Row) -> Iterator[Row] | None:
    """Rows from whole columns, which is how pandas saves JSON by default."""
    if not all(isinstance(column, list | dict) for column in document.values()):
        return None
    columns = {
        name: column if isinstance(column, dict) else dict(enumerate(column))
        for name, column in document.items()
    }
    keys = dict.fromkeys(key for column in columns.values() for key in column)
    return ({name: column.get(key) for name, column in columns.items()} for key in keys)


def _exam_questions(document: Row, problems: Problems) -> Iterator[Any]:
    """HEAD-QA's makers nest questions in exams. The Hub's copy has these same flat columns."""
    for name, exam in document["exams"].items():
        if not isinstance(exam, dict) or not isinstance(exam.get("data"), list):
            raise problems.fatal(None, f"the exam {quote(name)} has no list `data`", "Add it.")
        shared = {"name": name, **exam, "language": document.get("language")}
        for question in shared.pop("data"):
            yield {**shared, **question} if isinstance(question, dict) else question
