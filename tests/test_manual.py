import os
import re
import subprocess

from benchgraph.specs import reference
from workspaces import REPOSITORY


def commands(page):
    return re.findall(r"(?s)```sh\n(.*?)```", (REPOSITORY / page).read_text())


def run(script, folder, **env):
    done = subprocess.run(
        ["bash", "-e", "-c", script], cwd=folder, env={**os.environ, **env}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_readmes_first_look(workspace, built):
    """CI runs the block before it as it stands."""
    setup, first_look = commands("README.md")
    assert all(line.partition("#")[0].strip() in (REPOSITORY / ".ci/run").read_text() for line in setup.splitlines())
    workspace.copy_of(built("tiny-c")).write("do", '#!/bin/sh\nexec benchgraph "$@"\n').chmod(0o755)
    assert "(100.0%)" in run(first_look, workspace.root)


def test_the_tutorial(tmp_path):
    shown = run(
        "".join(commands("docs/tutorial.md")), tmp_path, SOURCE=str(REPOSITORY / "dataset/tiny-py/workspace/src")
    )
    assert all(
        text in shown for text in ("To reproduce:", "gold:demo: up to date", "budget.seed changed", "command (first)")
    )


def test_the_field_reference_is_current():
    assert (REPOSITORY / "docs/fields.md").read_text() == reference.page()


def test_links_lead_somewhere():
    for page in (REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md")):
        for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            content = (page.parent / (target or page.name)).read_bytes().lower()
            assert not anchor or f"# {anchor.replace('-', ' ')}\n".encode() in content.replace(b"-", b" "), (
                page,
                anchor,
            )
