"""Every relative link in the manual leads to a file, and every anchor to a heading."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


def test_a_missing_file_or_heading_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A `b_c`, d\n[1](#a-b_c-d) [2](page.md) [3](https://example.com/#x)\n"
        "```sh\n# comment\n[4](code.md)\n```\n[5](#comment) [6](gone.md) [7](page.md#a)\n"
    )
    assert list(broken_links(page)) == ["#comment", "gone.md", "page.md#a"]


def test_every_link_resolves():
    assert [f"{page.name}: {link}" for page in PAGES for link in broken_links(page)] == []
