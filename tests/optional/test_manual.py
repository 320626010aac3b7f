"""The manual's examples that need torch. Their code fences are `py`, which the quick jobs skip."""

import re
from pathlib import Path

import pytest

from parametrization import parametrize_named

DOCS_DIRECTORY = Path(__file__).parents[2] / "docs"
# Captures a Python code block and, if one follows, the text block with its output.
EXAMPLE_PATTERN = re.compile(r"```py(?:thon)?\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)


@pytest.mark.filterwarnings("ignore")
@parametrize_named(
    ("page_name", "max_examples"),
    {"training": ("training.md", 2), "language models": ("llm.md", None)},
)
def test_manual_examples_print_documented_output(page_name, max_examples, capsys):
    page_text = (DOCS_DIRECTORY / page_name).read_text("utf-8")
    namespace = {}
    for code, expected_output in EXAMPLE_PATTERN.findall(page_text)[:max_examples]:
        exec(code, namespace)
        assert capsys.readouterr().out.split() == expected_output.split(), code
