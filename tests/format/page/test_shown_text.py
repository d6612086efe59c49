import random
from pathlib import Path

import pytest
from pith_mirror import static
from pith_mirror.format.page.shown_text import Formula, bibtex_reads_as, reads_as
from pith_mirror.format.page.tex_syntax import ACCENTS, LETTERS, SCRIPTS, SIGNS
from pith_mirror.site.tex import Prose

from ...support.hosts import file_host
from ...support.shown_texts import SHOWN_TEXTS, mixture, shown_parts


def browser_verdicts(page, cases):
    script = """async (cases) => {
        const { readsAs } = await import("./outcome/shown-text.js");
        return cases.map((given) => readsAs(...given));
    }"""
    given = [
        [signed, [part._asdict() if isinstance(part, Formula) else part for part in shown], flat]
        for signed, shown, flat, *_ in cases
    ]
    with file_host(Path(static.__file__).parent) as host:
        page.goto(host.url + "icon.svg")
        return page.evaluate(script, given)


def test_python_gives_the_tables_verdicts():
    assert [case for case in SHOWN_TEXTS if reads_as(*case[:3]) != case[3]] == []


def test_the_browser_gives_the_tables_verdicts(page):
    verdicts = zip(SHOWN_TEXTS, browser_verdicts(page, SHOWN_TEXTS), strict=True)
    assert [case for case, verdict in verdicts if verdict != case[3]] == []


def test_the_browser_agrees_with_python_on_random_texts(page):
    chance = random.Random(2)
    cases = []
    for typed in (mixture(chance) for _ in range(1000)):
        prose = Prose(typed)
        cut = chance.randrange(len(prose.text) + 1)
        doctored = prose.text[:cut] + chance.choice(["", *"1x (-²𝐱"]) + prose.text[cut + 1 :]
        cases += [(typed, shown_parts(prose.html), False), (typed, [prose.text], True)]
        cases += [(typed, [doctored], True), (typed, [doctored], False)]
    verdicts = zip(cases, browser_verdicts(page, cases), strict=True)
    assert [case for case, verdict in verdicts if verdict != reads_as(*case)] == []


def test_both_languages_fix_the_same_signs(page):
    cases = [(f"\\{name}", [sign], False) for name, sign in (LETTERS | SIGNS).items()]
    cases += [(f"\\{name}", ["?"], False) for name in LETTERS | SIGNS]
    cases += [(f"\\{name}{{e}}", [Prose(f"\\{name}{{e}}").text], False) for name in ACCENTS]
    for position, table in SCRIPTS.items():
        cases += [(f"${position}{{{plain}}}$", [moved], True) for plain, moved in table.items()]
    expected = [shown != ["?"] for _, shown, _ in cases]
    assert browser_verdicts(page, cases) == [reads_as(*case) for case in cases] == expected


@pytest.mark.parametrize(
    ("signed", "value", "holds"),
    [
        ("50% of R&D", r"{50\% of R\&D}", True),
        ("50% of R&D", r"{60\% of R\&D}", False),
        ("It is not safe", "It is safe", False),
        ("It is safe", r"It is \phantom{safe}", False),
        (r"G\"odel", r"G{\"{o}}del", True),
        (r"G\"odel", "Gödel", True),
        ("Gödel – “B”", r"G{\"{o}}del -- ``B''", True),
        ("Gödel", r"G{\'{o}}del", False),
        (r"Lyman-{\alpha}", r"Lyman-{$\alpha$}", True),
        (r"Lyman-{\alpha}", r"Lyman-{$\beta$}", False),
        (r"$\mathbbm{C}^2\to\R$", r"$\mathbb{C}^2\to{\mathbb{R}}$", True),
        (r"$\mathbbm{C}^2$", r"$\mathbb{C}^3$", False),
        (r"$\R$", r"${\mathbb{Q}}$", False),
        (r"$a\le b$", r"$a\ge b$", False),
        ("$a=b$", r"$a\not=b$", False),
        ("$a=b$", "$a=b+1$", False),
        (r"$\foo$", r"\$\textbackslash{}foo\$", True),
    ],
)
def test_a_bibtex_value_is_compared_by_what_it_prints(signed, value, holds):
    assert bibtex_reads_as(signed, value) is holds
