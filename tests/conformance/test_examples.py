"""The programs in examples/, on a real server."""

import os
import shutil
import subprocess
import sys

import pytest

from programs import BURRO, ROOT
from server import serve

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
EXAMPLES = ROOT / "examples"


@pytest.fixture(scope="module")
def example():
    with serve(MODEL, EMBEDDER, "--temp", 0, "-n", 60, "--api-key", "sesame") as server:

        def run(name, *arguments, typed=""):
            variables = {"OPENAI_BASE_URL": f"{server.url}/v1", "OPENAI_API_KEY": "sesame"}
            command = [sys.executable, EXAMPLES / name, *arguments]
            return subprocess.run(
                command, input=typed, env=os.environ | variables, capture_output=True, text=True
            )

        yield run


@pytest.fixture
def folder(tmp_path):
    notes = tmp_path / "notes"
    notes.mkdir()
    (notes / "food.md").write_text("Bread needs flour and yeast.\n\nSoup is best hot.\n")
    (notes / "farm.txt").write_text(
        "Rain is rare.\r\n\r\n# Us\r\n\r\nOur donkey is called Pedro.\r\n"
    )
    return notes


def test_chat_remembers_earlier_turns(example):
    result = example("chat.py", typed="My name is Maria. Say hello.\n\nWhat is my name?\n")
    assert result.returncode == 0, result.stderr
    assert "Maria" in result.stdout.split("> ")[3]


def test_a_refusal_is_one_line(example):
    result = example("chat.py", "--model", "absent", typed="Hello\n")
    assert result.returncode == 1
    assert "absent" in result.stderr and result.stderr.count("\n") == 1


def test_agent_calls_a_tool_and_answers(example, folder):
    result = example("agent.py", folder, "What does the file farm.txt say?")
    assert result.returncode == 0, result.stderr
    assert result.stderr.startswith(("list_files {", "read_file {"))
    assert result.stdout.strip()


def test_the_tools_stay_in_their_folder(folder, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    from agent import call_tool

    (folder.parent / "private").write_text("hidden")
    (folder / "link").symlink_to(folder.parent / "private")
    assert call_tool(folder, "list_files", '{"path": "."}') == "farm.txt\nfood.md\nlink"
    assert "Pedro" in call_tool(folder, "read_file", '{"path": "farm.txt"}')
    for path in ("../private", "link", folder.parent / "private"):
        assert "outside" in call_tool(folder, "read_file", f'{{"path": "{path}"}}')
    for arguments in ("{", "[]", '{"path": 1}', '{"path": "absent"}'):
        assert call_tool(folder, "read_file", arguments).startswith("Error")


def test_search_finds_by_meaning_and_answers(example, folder):
    (folder / "table.md").write_text("|-" * 200)
    question = "What is the name of our animal?"
    result = example(
        "search.py", folder, question, "--embedder", EMBEDDER, "--top", "1", "--answer"
    )
    assert result.returncode == 0, result.stderr
    passage, answer = result.stdout.split("\n\n", 1)
    assert passage.endswith("farm.txt: # Us Our donkey is called Pedro.")
    assert "Pedro" in answer


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_unit(tmp_path):
    unit = tmp_path / "burro.service"
    text = (EXAMPLES / unit.name).read_text()
    unit.write_text(text.replace("/usr/local/bin/burro", os.path.abspath(BURRO)))
    result = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
