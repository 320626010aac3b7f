"""Every output format of `Table` escapes markup in labels, titles and notes."""

import html

from markdown_it import MarkdownIt

import semantic_f1_score as sf
from semantic_f1_score.analysis import Table

MARKUP_LABELS = [
    "a|b",
    "*x* _y_ `z` ~~s~~",
    "<b>&amp;",
    "[l](u) ![i](u)",
    "$x$ 100% #1 \\",
    "a\nb",
    "\\input{x}^~--",
]
MARKUP_TABLE = Table(
    [("la_bel", MARKUP_LABELS), ("f1", [-0.5] * len(MARKUP_LABELS))], "# title", ["- note"]
)


def test_to_markdown_escapes_markup():
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])

    rendered = parser.render(MARKUP_TABLE.to_markdown())

    for label in MARKUP_LABELS:
        expected_cell = html.escape(label.replace("\n", r"\n"))
        assert f"<td>{expected_cell}</td>" in rendered
    assert rendered.count(">-0.500</td>") == len(MARKUP_LABELS)
    assert rendered.startswith("<p># title</p>")
    assert rendered.endswith("<p>- note</p>\n")


def test_to_latex_escapes_special_characters():
    lines = MARKUP_TABLE.to_latex().splitlines()

    assert lines[:5] == [
        "% # title",
        "% - note",
        r"\begin{tabular}{lr}",
        r"\hline",
        r"la\_bel & F1 \\",
    ]
    # These lines hold the last five labels.
    label_cells = [line.removesuffix(r" & $-$0.500 \\") for line in lines[8:13]]
    assert label_cells == [
        r"\textless{}b\textgreater{}\&amp;",
        "{[}l{]}(u) !{[}i{]}(u)",
        r"\$x\$ 100\% \#1 \textbackslash{}",
        r"a\textbackslash{}nb",
        r"\textbackslash{}input\{x\}\textasciicircum{}\textasciitilde{}{-}-",
    ]


def test_leaderboard_does_not_round_numeric_system_names():
    board = sf.leaderboard([0, 1] * 9, {1e-4: [0, 1] * 9, 1e-5: [0, 0] * 9})

    for rendered in [str(board), board.to_latex(), board.to_markdown(), board._repr_html_()]:
        assert rendered.index("0.0001") < rendered.index("1e-05")


def test_tune_thresholds_str_does_not_round_threshold():
    result = sf.tune_thresholds([[1, 0]], [[2.3456789e-5, 1e-5]])

    assert "2.3456789e-05" in str(result)


def test_table_escapes_control_characters_in_title():
    table = Table([("f1", [1.0])], title="x\n\x1b[31m")

    for rendered in [repr(table), table.to_markdown(), table.to_latex(), table._repr_html_()]:
        assert "x1b" in rendered
