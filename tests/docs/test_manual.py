"""Runs the manual. A page's ``python`` blocks make one module, whose tests must pass; ``py`` blocks are compiled."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), flags=re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_the_examples_run(page, pytester):
    (pytester.path / "test_page.py").write_text("\n\n".join(blocks(page, "python")))
    result = pytester.runpytest_subprocess("-q", "-p", "no:hypothesispytest", "-p", "no:cacheprovider")
    assert result.ret == pytest.ExitCode.OK


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_fragments_compile_and_links_lead_somewhere(page):
    for fragment in blocks(page, "py"):
        compile(fragment, page.name, "exec")
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []
    sections = re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", prose)
    assert [link for link in sections if link[1] not in anchors(page.parent / (link[0] or page.name))] == []
