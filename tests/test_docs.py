"""The examples in README.md and docs/ are run, page by page, in one temporary directory for each page.

- A `console` block holds `$ dicesql ...` lines, each followed by what it prints. A line `...` stands for any lines.
- A `pycon` block is a doctest. The blocks of a page share their variables.
- A block whose info string has `title="game.toml"` is written to that file.
"""

import doctest
import re
import shlex
import sys
import textwrap
from contextlib import redirect_stderr
from pathlib import Path
from urllib.parse import unquote

import click
import pytest

from dicesql.cli import execute, group

ROOT = Path(__file__).parent.parent
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
LINKED = sorted({*MANUAL, *ROOT.glob("*.md"), *ROOT.glob("reports/*.md"), *ROOT.glob("sql/*.md")})
BLOCK = re.compile(r"^ *(?P<fence>`{3,})(?P<info>[^`\n]*)\n(?P<body>.*?)^ *(?P=fence) *$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"""\]\(([^)\s]+)(?: "[^"]*")?\)|\b(?:src|href|srcset)="([^"]+)"|^\[[^\]]+\]: +(\S+)""", re.MULTILINE)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def is_complete(command):
    try:
        shlex.split(command)
    except ValueError:  # an open quote, or a backslash at the end
        return False
    return True


def commands_in(body):
    """Each command's words, and the lines that follow it."""
    before, *examples = re.split(r"(?m)^\$ ", body)
    assert not before.strip(), f"a console block must start with a command:\n{body}"
    for example in examples:
        command, *lines = example.split("\n")
        while not is_complete(command):
            assert lines, f"this command never ends: {command}"
            command = command[:-1] + lines.pop(0) if command.endswith("\\") else f"{command}\n{lines.pop(0)}"
        yield shlex.split(command, comments=False), "\n".join(lines)


def matches(shown, printed):
    def lines(text):
        return [line.rstrip() + "\n" for line in text.rstrip().splitlines()]

    pattern = "".join(r"(?:.*\n)*?" if line.strip() == "..." else re.escape(line) for line in lines(shown))
    return re.fullmatch(pattern, "".join(lines(printed))) is not None


def console_faults(body, capfd):
    for words, shown in commands_in(body):
        assert words[0] == "dicesql", f"only dicesql runs in a console block; use an sh block for {shlex.join(words)}"
        capfd.readouterr()
        with redirect_stderr(sys.stdout):
            status = execute(words[1:])
        printed = capfd.readouterr().out
        if not matches(shown, printed) or (status > 1 and "error:" not in shown):
            yield f"$ {shlex.join(words)}\n--- the page shows:\n{shown}--- it prints, with status {status}:\n{printed}"


def doctest_faults(body, variables, name, line):
    test, said = doctest.DocTestParser().get_doctest(body, variables, name, name, line), []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    runner.run(test, out=said.append, clear_globs=False)
    variables.update(test.globs)
    return said


def faults_of(text, name, capfd):
    faults, variables = [], {}
    for block in BLOCK.finditer(text):
        body, line = textwrap.dedent(block["body"]), text.count("\n", 0, block.start()) + 1
        if title := re.search(r'title="([^"]+)"', block["info"]):
            Path(title[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(title[1]).write_text(body, encoding="utf-8")
        elif block["info"].strip() == "console":
            faults += [f"{name}, line {line}:\n{fault}" for fault in console_faults(body, capfd)]
        elif block["info"].strip() == "pycon":
            faults += doctest_faults(body, variables, name, line)
    return faults


@pytest.mark.parametrize("page", MANUAL, ids=name_of)
def test_examples_print_what_the_page_shows(page, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    if faults := faults_of(page.read_text(encoding="utf-8"), name_of(page), capfd):
        pytest.fail("\n".join(faults), pytrace=False)


@pytest.mark.parametrize(
    ("page", "faults"),
    [
        pytest.param("```console\n$ dicesql run d4 \\\n --mean\n...\nmean: 2.5 (5/2)\n```", 0, id="right output"),
        pytest.param("```console\n$ dicesql run d4 --mean\n...\nmean: 2.6 (13/5)\n```", 1, id="wrong output"),
        pytest.param("```console\n$ dicesql run d4\n```", 1, id="output left out"),
        pytest.param("```console\n$ dicesql run 4d\n...\n```", 1, id="an error hidden by dots"),
        pytest.param('```text title="a.t"\nd4\n```\n```console\n$ dicesql run a.t\n...\n```', 0, id="a file"),
        pytest.param("```pycon\n>>> x = 1\n```\n```pycon\n>>> x\n2\n```", 1, id="wrong doctest"),
    ],
)
def test_a_wrong_example_is_caught(page, faults, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    assert len(faults_of(page, "page", capfd)) == faults


@pytest.mark.parametrize("command", group.list_commands(click.Context(group)))
def test_every_command_is_in_the_manual_and_has_help(command, cli):
    assert any(re.search(rf"dicesql {command}\b", page.read_text(encoding="utf-8")) for page in MANUAL)
    done = cli(command, "--help")
    assert done.status == 0
    assert group.get_command(click.Context(group), command).help


def anchors_of(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"(?m)^#+ +(.+)$", BLOCK.sub("", page.read_text(encoding="utf-8")))
    slugs = [re.sub(r"[^\w -]", "", heading.lower().replace("&amp;", "&")).replace(" ", "-") for heading in headings]
    return {slug + (f"-{slugs[:i].count(slug)}" if slug in slugs[:i] else "") for i, slug in enumerate(slugs)}


@pytest.mark.parametrize("page", LINKED, ids=name_of)
def test_relative_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    broken = []
    for link in ("".join(groups) for groups in LINK.findall(prose)):
        if not re.match(r"[a-z]+:", link):
            path, _, anchor = unquote(link).partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors_of(target)):
                broken.append(link)
    assert not broken
