"""What exams' and quiz tools' files hold besides one question, a list of options and one letter."""

import json

import pytest

from medprobe.config.datasets import Dataset
from medprobe.core.errors import InputError
from medprobe.items.checks import check_items
from medprobe.items.corrections import read_corrections
from medprobe.items.loading import load_items
from support.exam_files import METALS, objects, prepared
from support.question_files import save


def test_frenchmedmcqa_needs_no_settings(shared):
    path = shared / "data/benchmarks/frenchmedmcqa/dev.json"
    items = prepared(path).items
    keys = ["".join(sorted(row["correct_answers"])).upper() for row in json.loads(path.read_text())]
    assert items["answer"].to_list() == keys
    assert (len(keys), sum(len(key) > 1 for key in keys)) == (312, 148)


@pytest.mark.parametrize(
    "answers",
    [
        *(["AC", "D"], ["ac", "d"], ["C, A", "D"], ["A and C", "D"], ["a c", "d"], ["Ａ、Ｃ", "Ｄ"]),
        *(
            ["(A) (C)", "(D)"],
            ["option1,option3", "option4"],
            ["Option A and Option C", "Option D"],
            [["c", "a"], ["d"]],
            ["['A' 'C']", "['D']"],
            ["1,3", "4"],
            ["A e C", "Letra D"],
            ["A和C", "D选项"],
            ["1, 3", "4번"],
            ["0;2", "3"],
        ),
        *([[0, 2], [3]], ["[1, 3]", "[4]"], [["Iron", "Zinc"], ["Copper"]], ["Zinc; Iron", "Copper"]),
    ],
    ids=str,
)
def test_several_right_answers_in_each_form(tmp_path, answers):
    items = load_items(objects(tmp_path, *({"options": METALS, "answer": answer} for answer in answers)))
    assert items.select("answer", "accepted").rows() == [("AC", ["AC"]), ("D", ["D"])]


@pytest.mark.parametrize(("stated", "answer"), [(None, "D"), ("text", "D"), ("letter", "AB")])
def test_a_column_of_options_texts_is_not_read_as_letters(tmp_path, stated, answer):
    path = objects(tmp_path, {"options": ["O", "A", "B", "AB"], "answer": "AB"})
    assert prepared(path, answer_format=stated).items["answer"].item() == answer


@pytest.mark.parametrize(
    ("options", "answer", "accepted"),
    [
        (["Liver.", "Spleen", "liver"], "C", ["A", "C"]),
        (["Liver", "Spleen", "Liver"], "B", ["B"]),
        (["10 mM", "10 mm", "1 M"], "A", ["A"]),
        (["10mM", "10mm"], "A", ["A"]),
        (["The liver", "the Liver"], "A", ["A", "B"]),
        (["AaBb", "aaBb"], "A", ["A"]),
        (["Liver", "Spleen", "Liver", "Lung"], "AB", ["AB", "ABC"]),
    ],
)
def test_an_option_with_the_right_ones_text_is_right(tmp_path, options, answer, accepted):
    items = load_items(objects(tmp_path, {"options": options, "answer": answer}))
    assert items.select("answer", "accepted").row(0) == (answer, accepted)


@pytest.mark.parametrize(
    ("rows", "counts", "flagged"),
    [
        (["w x y z A", "x y n/a n/a B", "x y z n/a C"], [4, 2, 3], []),
        (["w x y z A", "w x y - B", "x y z - C"], [4, 3, 3], []),
        (["w x y z A", "x y None None B"], [4, 2], []),
        (["w x y 无 A", "x y 无 无 B"], [4, 4], []),
        (["w x y z A", "w x y None B", "x y z None C"], [4, 4, 4], []),
        (["w x y z A", "x y z n/a C"], [4, 4], ["1"]),
        (["yes no n/a A", "yes no n/a B"], [3, 3], ["0", "1"]),
        (["w x y z A", "x y z n/a D", "w x y n/a A", "w y z n/a A"], [4, 4, 4, 4], ["2", "3"]),
        (["w x y z A", "x y - n/a B", "x y z n/a A", "x y None n/a A"], [4, 2, 3, 3], []),
        (["x y z n/a D", "x y n/a n/a B", "x y z n/a A"], [4, 2, 4], ["2"]),
        (["w x y z A", "+ ++ - A", "+ ++ - B"], [4, 3, 3], ["1", "2"]),
    ],
)
def test_the_whole_file_decides_what_is_padding(tmp_path, rows, counts, flagged):
    path = objects(tmp_path, *({"options": row.split()[:-1], "answer": row[-1]} for row in rows))
    items = load_items(path)
    assert items["options"].list.len().to_list() == counts
    assert check_items(items).filter(check="possible_padding")["item"].to_list() == flagged


def test_the_padding_setting_decides_either_way(tmp_path):
    rows = [{"options": ["x", "y", "?", "-", "-"], "answer": answer} for answer in "AC"]
    path = objects(tmp_path, *rows)
    assert prepared(path, padding=[]).items["options"].list.len().to_list() == [5, 5]
    assert prepared(path, padding=["?", "-"]).items["options"].list.len().to_list() == [2, 3]


def test_options_that_mark_themselves(tmp_path):
    marked = [[{"text": text, "isCorrect": text[0] in right} for text in METALS] for right in ("Z", "I")]
    items = load_items(objects(tmp_path, *({"answers": options} for options in marked)))
    assert items.select("options", "answer").rows() == [(METALS, "C"), (METALS, "AB")]


@pytest.mark.parametrize(
    "listing",
    [
        "\nA. E. coli\nB. Vitamin A\nC. 1.5 mg",
        "\nOptions:\n  a) E. coli\n  b) Vitamin A\n  c) 1.5 mg\nAnswer:",
        " Answer choices: (A) E. coli (B) Vitamin A (C) 1.5 mg",
        " A) E. coli, B) Vitamin A, C) 1.5 mg",
        "\nＡ．E. coli\nＢ．Vitamin A\nＣ．1.5 mg",
        "\na\u3000E. coli\nb\u3000Vitamin A\nc\u30001.5 mg",
        "\n\n- A) E. coli\n- B) Vitamin A\n- C) 1.5 mg",
        "\n1. E. coli\n2. Vitamin A\n3. 1.5 mg",
        "① E. coli ② Vitamin A ③ 1.5 mg",
    ],
)
@pytest.mark.parametrize(
    "question",
    ["A man has hepatitis A. Why?", "Given:\n1. Fever\n2. Rash\nWhich?", "(A) is x and (B) is y. Why?"],
)
def test_options_inside_the_question(tmp_path, question, listing):
    items = load_items(objects(tmp_path, {"question": question + listing, "answer": "B"}))
    assert items.select("question", "options").row(0) == (question, ["E. coli", "Vitamin A", "1.5 mg"])


@pytest.mark.parametrize("listing", ["\nA. x\nB. Do: (a) this (b) that", " A) x B) Do (1) this (2) that"])
def test_a_list_inside_an_option_stays_there(tmp_path, listing):
    [options] = load_items(objects(tmp_path, {"question": f"Why?{listing}", "answer": "B"}))["options"]
    assert list(options) == ["x", listing[listing.index("Do") :]]


def test_numbered_options_that_end_in_letters(tmp_path):
    items = load_items(
        objects(tmp_path, {"question": "Which?\n1. Type A.\n2. Type B.\n3. Type C.", "answer": 2})
    )
    assert items.select("options", "answer").row(0) == (["Type A.", "Type B.", "Type C."], "B")


def test_chinese_options_need_no_space_after_their_letters(tmp_path):
    items = load_items(objects(tmp_path, {"question": "胰岛素来自（ ）A.肝脏 B.胰腺", "answer": "B"}))
    assert items.select("question", "options").row(0) == ("胰岛素来自（ ）", ["肝脏", "胰腺"])


def test_a_row_without_options_may_list_them_in_its_question(tmp_path):
    rows = [["question", *"AB", "key"], [*"PxyA"], ["Why? (a) u (b) v", "", "", "B"]]
    items = load_items(save(tmp_path / "q.csv", rows))
    assert items.select("question", "options").rows() == [("P", ["x", "y"]), ("Why?", ["u", "v"])]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_quiz_tools_template(tmp_path, suffix):
    answers = [f"Answer {n} - max 75 characters" for n in (1, 2, 3)]
    header = ["", "Question - max 120 characters", *answers, "Correct answer(s) - choose at least one"]
    rows = [["Quiz template"], header, [*"1Pxyz2"], [*"2Qxyz", "1,2"], ["3", *[""] * 5]]
    items = load_items(save(tmp_path / f"q.{suffix}", rows))
    assert items.select("question", "options", "answer").rows() == [
        ("P", [*"xyz"], "B"),
        ("Q", [*"xyz"], "AB"),
    ]


@pytest.mark.parametrize(
    "header",
    [
        "No.,problem_text,A,B,correct_answers",
        "#,Question,A,B,Answer",
        "Question #,Question,A,B,Answer",
        "Nr,Frage,Antwort A,Antwort B,Lösung",
        "N°,Énoncé,Proposition A,Proposition B,Réponse",
        "番号,問題文,選択肢1,選択肢2,正解",
        "번호,문제,①,②,정답",
        "Q no,Full question,Answer 1,Answer 2,Right answer",
        "编号,题干,A选项,B选项,答案",
        "题号,题目,选项一,选项二,答案",
    ],
)
def test_headers_in_any_language(tmp_path, header):
    items = load_items(save(tmp_path / "q.csv", [header.split(","), [*"7QxyB"]]))
    assert items.rows() == [("7", "Q", None, ["x", "y"], "B", ["B"], "VALID", None)]


@pytest.mark.parametrize(("values", "warnings"), [(["k7", "k9"], 1), (["0", "1"], 0), (["ear", "eye"], 0)])
def test_a_first_column_that_could_give_ids_is_named(tmp_path, caplog, values, warnings):
    rows = [["Ref", "question", *"AB", "key"], *([value, *"QxyA"] for value in values)]
    assert load_items(save(tmp_path / "q.csv", rows))["id"].to_list() == ["0", "1"]
    assert caplog.text.count("set `columns: {id: 'Ref'}`") == warnings


def test_an_optional_options_column_is_not_lost(tmp_path):
    header = ["Question", "Answer 1", "Answer 2", "Answer 3\n(Optional)", "Answer 1 - why", "Correct"]
    items = load_items(save(tmp_path / "q.csv", [header, [*"Qxyz", "Because", 1]]))
    assert items.select("options", "answer").row(0) == ([*"xyz"], "A")


@pytest.mark.parametrize(
    "wrong",
    [
        {"Incorrect Answer 1": "1", "Incorrect Answer 2 (Optional)": "3", "Incorrect Answer 3": ""},
        {"distractor2": 1, "distractor1": 3},
        {"incorrect_answers": ["1", "3"]},
        {"distractors": "1 | 3"},
    ],
)
def test_a_right_answer_beside_wrong_ones_is_put_among_them(tmp_path, wrong):
    items = load_items(objects(tmp_path, *[{"correct_answer": "2", **wrong}] * 30))
    assert set(items["answer"]) == set("ABC")
    for options, answer in items.select("options", "answer").rows():
        assert (sorted(options), options["ABC".index(answer)]) == (["1", "2", "3"], "2")


def test_all_of_the_above_stays_below_the_others(tmp_path):
    row = {"correct_answer": "All of the above", "distractors": ["Fever", "Rash", "Cough"]}
    assert set(load_items(objects(tmp_path, *[row] * 30))["answer"]) == {"D"}


def test_wrong_answers_that_run_together_are_refused(tmp_path):
    with pytest.raises(InputError, match="'x, y' are no list"):
        load_items(objects(tmp_path, {"answer": "w", "distractors": "x, y"}))


@pytest.mark.parametrize(
    "options",
    [
        [{"id": 4711, "text": "x", "weight": 1}, {"id": 912, "text": "y", "correct": True}],
        [{"texto": "x", "correcta": "no"}, {"texto": "y", "correcta": "sí"}],
    ],
)
def test_options_as_a_database_marks_them(tmp_path, options):
    items = load_items(objects(tmp_path, {"answers": options}))
    assert items.select("options", "answer").row(0) == (["x", "y"], "B")


def test_typography_stays_in_the_text_and_splits_no_key_or_group(tmp_path):
    options, wards = ["Crohn’s\xa0disease", "Type – 2"], ["Women's health", "Women’s\xa0Health", "Other"]
    rows = ({"options": options, "answer": "Crohn's disease", "ward": ward} for ward in wards)
    items = prepared(objects(tmp_path, *rows), where={"ward": ["women's health"]}).items
    assert items.select("options", "answer", "ward").rows() == [(options, "A", "Women's health")] * 2


def test_a_correction_counts_however_its_dataset_is_spelled(tmp_path):
    rows = [["dataset", "item", "answer"], ["WARD.", 0, "B"], ["ｗａｒｄ", 1, "C"], ["ward2", 2, "D"]]
    found = read_corrections(save(tmp_path / "k.csv", rows), "ward", dict.fromkeys("012", METALS))
    assert found == {"0": "B", "1": "C"}


def test_numbers_that_repeat_give_no_ids_and_a_check_says_so(tmp_path):
    items = load_items(save(tmp_path / "q.csv", [["No.", "question", *"AB", "key"], [*"1PxyA"], [*"1QxyB"]]))
    assert items["id"].to_list() == ["0", "1"]
    assert check_items(items)["check"].to_list() == ["unused_numbers"]


@pytest.mark.parametrize(
    ("flag", "values"),
    [("text_only", [False, True]), ("Has image", ["yes", ""]), ("Text only", ["FAUX", "VRAI"])],
)
def test_a_flag_that_tells_of_an_image_leaves_the_item_out(tmp_path, flag, values):
    result = prepared(objects(tmp_path, *({"options": METALS, "answer": "A", flag: v} for v in values)))
    assert result.items["id"].to_list() == ["1"]
    assert result.left_out.select("item", "reason").rows() == [("0", "needs_image")]


def test_a_subgroup_has_the_spelling_that_is_used_most(tmp_path):
    wards = ["pharmacy", "Pharmacy", "Surgery", "Pharmacy", "PHARMACY.", None]
    path = objects(tmp_path, *({"options": METALS, "answer": "A", "ward": ward} for ward in wards))
    assert prepared(path).items["ward"].to_list() == [*["Pharmacy"] * 2, "Surgery", *["Pharmacy"] * 2, None]


def test_skipped_rows_are_listed_and_renumber_no_other(tmp_path):
    path = tmp_path / "q.csv"
    path.write_text("question,A,B,answer\nP,x,y,A\nQ, too,x,y,A\nR,x,y,\nS,x,y,B\n")
    with pytest.raises(InputError, match="unscorable: skip"):
        prepared(path)
    result = prepared(path, unscorable="skip")
    assert result.items.select("id", "answer").rows() == [("0", "A"), ("3", "B")]
    assert result.left_out.rows() == [
        ("1", "unscorable", "row 3: 5 fields, but the header names 4 columns"),
        ("2", "unscorable", "row 4: the answer is blank"),
    ]


def test_a_skipped_row_with_a_duplicate_id_leaves_the_first_in(tmp_path):
    result = prepared(
        objects(tmp_path, *[{"id": "k", "options": METALS, "answer": "A"}] * 2), unscorable="skip"
    )
    assert (result.items["id"].item(), result.left_out["item"].item()) == ("k", "line 2")


@pytest.mark.parametrize("keys", [[1, 2, ""], [1, 0, 4, 4], ["", ""]])
def test_skipping_settles_nothing_about_the_whole_file(tmp_path, keys):
    with pytest.raises(InputError, match=r"ambiguous|2 problems"):
        prepared(objects(tmp_path, *({"options": METALS, "answer": k} for k in keys)), unscorable="skip")


def test_one_stray_number_among_many_is_skipped(tmp_path):
    path = objects(tmp_path, *({"options": METALS, "answer": key} for key in [0, 1, *[4] * 11]))
    assert "".join(prepared(path, unscorable="skip").items["answer"]) == "A" + "D" * 11


def test_exclude_applies_before_the_sample(shared):
    path = shared / "data/benchmarks/medqa/phrases_no_exclude_test.jsonl"
    result = prepared(path, exclude=["needs_image"], sample=1000)
    assert (len(result.items), result.left_out["reason"].to_list()) == (1000, ["needs_image"] * 95)
    assert not set(result.items["id"]) & set(result.left_out["item"])


def test_settings_at_their_defaults_change_no_stored_key():
    dataset = Dataset(path="q.csv", unscorable="error", exclude=[], padding=None)
    assert dataset.model_dump(exclude_defaults=True) == {"path": "q.csv"}


def test_an_options_own_text_is_no_label(tmp_path):
    rows = [["question", *"ABC", "answer"], ["Q", "2番", "3番", "1番", "3番"]]
    assert load_items(save(tmp_path / "q.csv", rows))["answer"].item() == "B"


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        ("answer,Distractor 1,Distractor 1 - why", "Pancreas,Liver,It makes bile", "could each hold"),
        ("answer,distractor1,distractor2", "B,Liver,Spleen", "is a letter"),
        ("answer,distractor1,distractor2", "b,Liver,Spleen", "is a letter"),
        ("answer,distractor1,distractor2", "2,Liver,Spleen", "is a letter or number"),
        ("answer,distractor1,distractor2", "Both A and B,Liver,Spleen", "names others"),
    ],
)
def test_distractors_invent_no_option(tmp_path, header, row, message):
    (tmp_path / "q.csv").write_text(f"question,{header}\nQ,{row}\n")
    with pytest.raises(InputError, match=message):
        load_items(tmp_path / "q.csv")
