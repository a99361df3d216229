"""What the README and the manual show is true: the code runs, and the rest exists."""

import os
import re
import shlex
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
import typer

from physplug.cli.application import application
from physplug.formats import shipped_scenes
from physplug.model import limits
from physplug.testing import selection

ROOT = Path(__file__).resolve().parents[2]
PAGES = [
    *sorted(ROOT.glob("*.md")),
    *ROOT.glob("examples/*.md"),
    *sorted(ROOT.glob("docs/**/*.md")),
]
FENCED = re.compile(r"^```(\w*)[^\n]*\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SHELLS = ("", "sh", "bash", "shell", "console")
FLAG = re.compile(r"--?[a-z][\w-]*")


def each_of(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda p: p.relative_to(ROOT).as_posix())


def text_of(page):
    return page.read_text(encoding="utf-8")


def program_of(page):
    """The page's Python blocks, each on the lines that it has in the page."""
    text, program = text_of(page), ""
    for block in FENCED.finditer(text):
        if block[1] == "python":
            line = text.count("\n", 0, block.start(2))
            program += "\n" * (line - program.count("\n")) + block[2]
    return program


def commands_in(text):
    """The words of each line of the shell blocks, and of each span of code in the prose."""
    shell = "".join(code for language, code in FENCED.findall(text) if language in SHELLS)
    lines = shell.replace("\\\n", " ").splitlines()
    lines += re.findall(r"`([^`]+)`", FENCED.sub("", text))
    for line in lines:
        for part in re.split(r" (?:\||&&|>) ", line.removeprefix("$ ")):
            try:
                words = shlex.split(part, comments=True)
            except ValueError:
                continue
            while words and re.fullmatch(r"[A-Z_]+=.*", words[0]):
                del words[0]
            if words:
                yield words


def flags_in(words):
    return {flag for word in words if FLAG.fullmatch(flag := word.strip("[]").partition("=")[0])}


@cache
def flags_by_command():
    group = typer.main.get_command(application())
    return {
        name: {"-h", "--help", *(f for p in command.params for f in (*p.opts, *p.secondary_opts))}
        for name, command in {"": group, **group.commands}.items()
    }


def faults_of_physplug(words):
    name = words[0] if words and words[0].isalpha() and words[0].islower() else ""
    if name not in flags_by_command():
        yield f"there is no command {name}"
        return
    for flag in flags_in(words) - flags_by_command()[name]:
        yield f"physplug {name} has no {flag}"
    scene = words[1] if name in ("run", "compare", "view", "render") and words[1:] else ""
    if re.fullmatch(r"[a-z][a-z\d-]*", scene) and scene not in shipped_scenes():
        yield f"no scene {scene} is shipped"


def faults_of_script(path, words):
    script = ROOT / path
    if not script.is_file():
        yield f"there is no {path}"
    elif "add_argument" in (source := text_of(script)):
        for flag in flags_in(words) - {"-h", "--help"}:
            if f'"{flag}"' not in source:
                yield f"{path} has no {flag}"


@cache
def other_flags():
    """Those of the pytest plugin and of the project's scripts."""
    plugin = set(
        re.findall(r'^    "([a-z-]+)": \{', text_of(ROOT / "physplug/testing/plugin.py"), re.M)
    )
    flags = {f"--{prefix}{name}" for name in plugin for prefix in ("", "physplug-")}
    for pattern in ("conftest.py", "benchmarks/*.py", "examples/*.py", "scripts/*.py"):
        for script in ROOT.glob(pattern):
            flags.update(re.findall(r'"(--[a-z-]+)', text_of(script)))
    return flags


def faults_in(text):
    for program, *words in commands_in(text):
        program = program.rpartition("/")[2]
        if program.startswith("python") and words[:2] == ["-m", "physplug"]:
            program, words = "physplug", words[2:]
        if program == "physplug":
            yield from faults_of_physplug(words)
        elif program.startswith("python") and words and re.fullmatch(r"\w+/[\w/]+\.py", words[0]):
            yield from faults_of_script(words[0], words[1:])
        elif program.startswith("--"):
            known = other_flags().union(*flags_by_command().values())
            yield from (f"nothing has the flag {flag}" for flag in flags_in([program]) - known)


@each_of([page for page in PAGES if program_of(page)])
def test_its_python_runs(page, tmp_path):
    program = program_of(page)
    (tmp_path / "page.py").write_text(program, encoding="utf-8")
    command = ["page.py"]
    if re.search(r"^def test_", program, re.MULTILINE):
        command = ["-m", "pytest", "-q", "-pno:hypothesispytest", "--update-golden", "page.py"]
    done = subprocess.run(
        [sys.executable, *command],
        cwd=tmp_path,
        env={**os.environ, "SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    missing = re.search(r"BackendUnavailableError: (The backend (\w+) .*)", done.stderr)
    if missing and not selection.running[-1].requires(missing[2]):
        pytest.skip(missing[1])
    if done.returncode:
        pytest.fail(f"page.py has the page's line numbers.\n{done.stdout}{done.stderr}", False)


@each_of(PAGES)
def test_its_commands_and_flags_exist(page):
    assert list(faults_in(text_of(page))) == []


@each_of(PAGES)
def test_its_links_lead_to_files(page):
    prose = re.sub(r"`[^`]+`", "", FENCED.sub("", text_of(page)))
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    "shown",
    [
        "`physplug fly tower`",
        "`physplug run towr`",
        "`--speed N`",
        "```console\n$ physplug run tower \\\n  --html out.html\n```",
        "```sh\nA=1 .venv/bin/python benchmarks/absent.py\n```",
    ],
)
def test_a_stale_command_is_noticed(shown):
    assert len(list(faults_in(shown))) == 1


def test_the_limits_are_those_of_the_code():
    section = text_of(ROOT / "docs/files.md").partition("## Limits")[2]
    stated = re.findall(r"\| ([\d,]+) \|$", section, re.MULTILINE)
    assert stated == [f"{value:,}" for name, value in vars(limits).items() if name.isupper()]
