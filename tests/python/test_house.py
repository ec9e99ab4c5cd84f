"""The rules that the code and its help keep."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

# A crate may depend on those of its own layer or an earlier one. Plugins stand beside the SDK.
LAYERS = ["sdk/law", "sdk", "registry", "host"]
PLUGINS = ("plugins", "open_problems", "tests")


@pytest.fixture(scope="module")
def crates():
    command = ["cargo", "metadata", "--no-deps", "--format-version", "1"]
    return json.loads(subprocess.check_output(command, cwd=ROOT))["packages"]


def test_dependencies_point_one_way(crates):
    def layer(folder):
        return next(own for own in [*LAYERS, *PLUGINS] if Path(folder).is_relative_to(ROOT / own))

    for crate in crates:
        own = layer(crate["manifest_path"])
        allowed = LAYERS[:2] if own in PLUGINS else LAYERS[: LAYERS.index(own) + 1]
        allowed += PLUGINS if crate["name"] == "sealab" else []
        for used in crate["dependencies"]:
            assert used["kind"] == "dev" or "path" not in used or layer(used["path"]) in allowed, (
                crate["name"],
                used["name"],
            )


def test_every_command_has_an_example_and_completes(shell):
    def commands(prefix):
        listed = re.search(r"Commands:\n(.*?)\n\n", shell.run(f"{prefix} --help"), re.DOTALL)[1]
        return [
            f"{prefix} {name}".strip()
            for name in re.findall(r"^  (\w+)", listed, re.MULTILINE)
            if name != "help"
        ]

    problems = [
        f"problem {own['name']}" for own in shell.json("plugin list") if own["kind"] == "problem"
    ]
    for command in [*commands(""), *commands("plugin"), *problems]:
        assert re.search(
            rf"Examples?:\n.*sealab {command}", shell.run(f"{command} --help"), re.DOTALL
        ), command
    ask = 'COMP_WORDS=(sealab run --sci); COMP_CWORD=2; _sealab sealab --sci run; echo "${COMPREPLY[@]}"'
    assert (
        subprocess.check_output(["bash"], input=shell.run("completions bash") + ask, text=True)
        == "--scientist\n"
    )


def test_every_link_of_the_manual_leads_somewhere():
    def anchors(page):
        titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (
                page.name,
                path,
                anchor,
            )
