"""The examples in the documentation run and print the documented output."""

import doctest
import os
import pkgutil
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import semantic_f1_core
import semantic_f1_score as sf

REPOSITORY_ROOT = Path(__file__).parents[1]
README_PATH = REPOSITORY_ROOT / "README.md"
# Captures a Python block and the optional text block after it, which is its expected output.
EXAMPLE_PATTERN = re.compile(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)
PAGES_WITH_EXAMPLES = [
    page
    for page in [README_PATH, *sorted(REPOSITORY_ROOT.glob("docs/*.md"))]
    if EXAMPLE_PATTERN.search(page.read_text("utf-8"))
]


def run_example_script(file_name, *arguments):
    """Run a script from `docs/examples` and return its stdout."""
    script_path = REPOSITORY_ROOT / "docs/examples" / file_name
    return subprocess.check_output([sys.executable, script_path, *arguments], text=True)


@pytest.mark.parametrize("page", PAGES_WITH_EXAMPLES, ids=lambda page: page.name)
def test_page_examples_print_documented_output(page, capsys, monkeypatch, tmp_path):
    """The examples of a page share one namespace. The comparison ignores whitespace."""
    text = page.read_text("utf-8")
    requires_data = re.search(r"environ\[.SEMANTIC_F1_DATA", text)
    if requires_data and "SEMANTIC_F1_DATA" not in os.environ:
        pytest.skip("SEMANTIC_F1_DATA is not set")
    monkeypatch.chdir(tmp_path)

    namespace = {}
    for code, expected_output in EXAMPLE_PATTERN.findall(text):
        exec(code, namespace)
        assert capsys.readouterr().out.split() == expected_output.split(), code
    plt.close("all")


def test_doctests_pass():
    results = []
    for package in [semantic_f1_core, sf]:
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if module.name == "semantic_f1_score.torchmetrics":  # Requires torch.
                continue
            results.append(doctest.testmod(import_module(module.name), extraglobs={"sf": sf}))

    assert sum(result.attempted for result in results) > 20
    assert not any(result.failed for result in results)


def test_readme_contains_ci_test_command():
    ci_command = (REPOSITORY_ROOT / ".ci/run").read_text().splitlines()[-1]

    assert ci_command in README_PATH.read_text("utf-8")


def test_studies_page_contains_tables_printed_by_script(tmp_path):
    tables = run_example_script("studies.py", tmp_path).strip().split("\n\n")
    page_text = (REPOSITORY_ROOT / "docs/studies.md").read_text("utf-8")

    assert len(tables) == 5
    missing_tables = [table for table in tables if table not in page_text]
    assert missing_tables == []


def test_dask_example_equals_accumulator_on_four_files():
    assert "equal" in run_example_script("larger_than_memory.py", "4")
