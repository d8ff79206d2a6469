"""What MkDocs cannot check. `make docs` checks the links inside the manual."""

import re

from markdown.extensions.toc import slugify

from autograder import checks
from autograder.cli import group
from autograder.marks import Status
from tests.helpers import ROOT


def text_of(path):
    return (ROOT / path).read_text(encoding="utf-8")


def anchors(page):
    return {slugify(heading, "-") for heading in re.findall(r"(?m)^#+ (.+)", text_of(page))}


def test_links_from_outside_the_manual_lead_somewhere():
    for page in ROOT.glob("*.md"):
        for target, anchor in re.findall(r"\]\(([^)#:]+)(?:#([^)]+))?\)", text_of(page)):
            assert (ROOT / target).exists(), (page.name, target)
            assert not anchor or anchor in anchors(target), (page.name, target, anchor)


def test_pages_that_the_source_names_exist():
    for path in [ROOT / "Containerfile", *ROOT.glob("autograder/**/*.py")]:
        for page in re.findall(r"docs/[\w/-]+\.md", text_of(path)):
            assert (ROOT / page).exists(), (path, page)


def test_every_command_line_in_the_manual_uses_real_options():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for name, rest in re.findall(r"(?m)(?:^|`)autograder ([a-z]+)([^`\n]*)", text_of(page)):
            assert name in group.commands, (page, name)
            options = {"--help"}
            for parameter in group.commands[name].params:
                options.update(parameter.opts, parameter.secondary_opts)
            assert set(re.findall(r"--[\w-]+", rest)) <= options, (page, name, rest)


def test_every_status_is_in_the_reference():
    page = text_of("docs/reference/statuses.md")
    assert [status for status in Status if f"\n| {status} |" not in page] == []


def test_every_function_for_checks_is_in_the_reference():
    words = re.findall(r"\w+", text_of("docs/reference/checks.md"))
    assert set(checks.__all__) <= set(words)
