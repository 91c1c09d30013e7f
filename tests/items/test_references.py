"""Options that refer to other options, and "none of the others", in each language."""

import json

import pytest

from medprobe import read_reply
from medprobe.core import languages
from medprobe.items.references import none_of_the_others, referring_options

REFER = """
    A and B are both correct; All except A; A but not B; The above two; Everything listed above;
    All of the aforementioned; Only A; B is correct; A + C; Any of the above; All but C; None of these;
    Neither of the above; All of the above can cause fever; Options A and B together cause it; Both are true;
    Todas son correctas; Ninguna de ellas; Son ciertas A y C; Todas excepto la B; Ambas;
    Toutes les réponses sont exactes; Aucune des propositions ci-dessus; A et B; Aucune de ces réponses;
    Aucune réponse n'est exacte; Les réponses A et C sont vraies;
    Alle Antworten sind richtig; Keine der genannten; A und B; Alle oben genannten;
    Keine der Aussagen trifft zu;
    Todas as alternativas estão corretas; Nenhuma das anteriores; A e B estão corretas; N.D.A.;
    Tutte le precedenti; Nessuna delle precedenti; Tutte le risposte sono corrette; Sia A che B;
    以上都对; 以上均不是; 以上皆非; A和B; 以上都不正确; 上述各项均正确; 两者均可; Ａ、Ｂ都对;
    上記のすべて; 上記のいずれでもない; aとb; すべて正しい; aとcの両方;
    위의 모든 것; 모두 옳다; 정답 없음; A와 B; 보기 중 없음;
    Only 2 is correct; Option 1 only;
    Las dos primeras son correctas; Les items A et B sont justes; Aucun de ces éléments;
    Nichts davon; Alle genannten Maßnahmen; Todas as afirmativas são verdadeiras; Tutte quelle elencate;
    The first and third options; Answers A through C; None of the listed drugs; Not listed; Same as B;
    Every option above;
    No hay ninguna correcta; Autre réponse; Sämtliche Antworten sind richtig; 前三项都是; 正解なし;
    これらすべて; これらのどれでもない; Todos los mencionados; Tous ces médicaments; Aucun de ces médicaments;
    Keines der genannten Medikamente; n.r.a.; Nessuna delle alternative proposte; Tutti i farmaci elencati;
    上述各项; 前三者; 以上因素都有关
"""
DO_NOT = """
    Vitamin A and D; Hepatitis B and C; IL-2 and IL-8; All-trans retinoic acid; Above; Above the knee;
    85% or above;
    All women over 50; Other; Two; One or two; A and E department; Type 1 and 2; The first dose; Normal; True;
    Both kidneys; No; A cells; Next best step; Todos los organismos vivos; Vitaminas A y D;
    Arteria tibial anterior; Anterior;
    Aucune contre-indication; Toutes les 4 heures; Hépatites B et C; Alle 8 Stunden; Keine Therapie;
    Vitamina A e D; Tutti i giorni; Nessuna terapia; 维生素A和D; 3个月以上; 全身水肿; 65岁以上均应接种;
    ビタミンAとD; 65歳以上; すべての患者に投与する; 비타민 A와 D; 위 절제술; 65세 이상;
    2; 1/2; 2 or more; I-I; right 3; Right C; Least 2; Number 2; Above 5; 2 or above; Más de 2; Acima de 5;
    Più di 2; 2以上; 3 이상; 1 to 2; Every 4 h; Third; Second to third; Same as a normal adult; T1 to T4
"""


def flagged(options):
    texts = [text.strip() for text in options.split(";")]
    return texts, [text for text in texts if referring_options(["Aspirin", "Heparin", text]) == [2]]


def test_options_that_refer_to_others_are_found():
    texts, found = flagged(REFER)
    assert [text for text in texts if text not in found] == []


def test_options_that_only_look_so_are_not():
    assert flagged(DO_NOT)[1] == []


@pytest.mark.parametrize("code", languages.load())
def test_none_of_the_others_refers_to_them_and_can_be_chosen_by_its_text(code):
    option = none_of_the_others("", [], code)
    assert referring_options(["Aspirin", "Heparin", option]) == [2]
    assert read_reply(f"Answer: {option}", ["Aspirin", "Heparin", option]).answer == "C"


@pytest.mark.parametrize(
    ("question", "said", "start"),
    [
        ("Which of the following is the antidote?", "", "None of the other options"),
        ("Cri du chat and café au lait spots in de la Chapelle syndrome are seen with", "", "None"),
        ("Antidote?", "klingon", "None"),
        ("Antidote?", "es-MX", "Ninguna de las otras opciones"),
        ("¿Cuál de los siguientes es el antídoto?", "English", "None"),
        ("¿Cuál de los siguientes es el antídoto?", "", "Ninguna"),
        ("Parmi les propositions suivantes, laquelle est exacte ?", "", "Aucune"),
        ("Welches der folgenden Mittel ist das Antidot?", "", "Keine"),
        ("Qual é o antídoto mais indicado para a intoxicação?", "", "Nenhuma"),
        ("Quale dei seguenti è il farmaco di scelta?", "", "Nessuna"),
        ("下列哪项是正确的解毒剂", "", "其他"),
        ("解毒薬として正しいのはどれか。", "", "他の"),
        ("다음 중 해독제로 옳은 것은?", "", "다른"),
    ],
)
def test_none_of_the_others_is_in_the_language_of_the_item(question, said, start):
    assert none_of_the_others(question, ["x", "y"], said).startswith(start)


def test_medqa_is_all_english_and_has_no_references(shared):
    lines = (shared / "data/benchmarks/medqa/test_5options.jsonl").read_text(encoding="utf-8").splitlines()
    items = [(item["question"], list(item["options"].values())) for item in map(json.loads, lines)]
    assert {none_of_the_others(*item) for item in items} == {"None of the other options"}
    assert [options for _, options in items if referring_options(options)] == []
