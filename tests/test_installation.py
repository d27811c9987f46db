import subprocess
import sys
import sysconfig

import pytest
from uv import find_uv_bin

import programs
from benchgraph import trees
from workspaces import REPOSITORY


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_copy_builds_in_a_folder_with_only_a_dataset(workspace, tmp_path, way):
    def run(*words, cwd=tmp_path):
        subprocess.run(words, cwd=cwd, check=True, capture_output=True)

    for name in ("rules", "schemas", "pyproject.toml", "README.md"):
        trees.copy(REPOSITORY / name, tmp_path / "checkout" / name)
    uv, given = find_uv_bin(), f"git+{(tmp_path / 'checkout').as_uri()}"
    if way == "wheel":
        run(uv, "build", "--wheel", "--no-build-isolation", "--python", sys.executable, "-o", "dist", "checkout")
        [given] = (tmp_path / "dist").glob("*.whl")
    else:
        for words in (["init"], ["add", "."], ["-c", "user.name=t", "-c", "user.email=t@t", "commit", "-m", "all"]):
            run("git", *words, cwd=tmp_path / "checkout")
    run(
        uv,
        "pip",
        "install",
        "--no-deps",
        "--no-cache",
        "--no-build-isolation",
        "--python",
        sys.executable,
        "--target",
        "site",
        given,
    )
    trees.remove(tmp_path / "checkout")
    # -S leaves out this checkout's editable install; the libraries still come from its environment.
    paths = [str(tmp_path / "site"), sysconfig.get_path("purelib")]
    start = f"import sys; sys.path[:0] = {paths}; from benchgraph.cli import main; sys.exit(main())"
    run(sys.executable, "-S", "-c", start, "build:adder", "report", cwd=programs.adder(workspace).root)
    assert workspace.cases("adder") and (workspace.root / "artifacts/report.html").exists()
