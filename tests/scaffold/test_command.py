import shlex

import pytest
import yaml

SERVER = shlex.split(
    """--name shop --type server --source Python --target go --description 'Cafés: "no" #1' --source-desc Flask
    --target-desc Gin --source-build 'pip install -r requirements.txt' --source-run 'python app.py'
    --target-build 'go build -o app' --target-run ./app --source-port-env PORT --target-port-env GIN_PORT"""
)


def test_a_translation_has_every_file_and_validates(workspace):
    assert "source in dataset/shop/workspace/src/" in workspace.run("init", *SERVER).output
    folder = workspace.root / "dataset/shop"
    spec = yaml.safe_load((folder / "benchmark.yml").read_text())
    assert spec["benchmark"]["description"] == 'Cafés: "no" #1'
    assert (spec["source"]["port_env_var"], spec["destination"]["build_cmd"]) == ("PORT", "go build -o app")
    assert "golang-go" in (folder / "Dockerfile.dev").read_text()
    assert "GIN_PORT" in (folder / "workspace/prompt.md").read_text()
    assert yaml.safe_load((folder / "docker-compose.dev.yml").read_text())["services"]["dev"]["volumes"]
    assert "shop: valid" in workspace.run("validate").output


@pytest.mark.parametrize("kind", ["cleanroom", "checkpoints", "functions", "out-of-sync"])
def test_every_other_kind_validates(workspace, kind):
    workspace.run("init", "--kind", kind, "--name", "123")
    assert "123: valid" in workspace.run("validate").output


def test_a_source_alone_gives_a_profile(workspace):
    workspace.write("greet-1.0/main.c", "int main(void) { return 0; }\n")
    workspace.write("greet-1.0/Makefile", "all:\n\t$(CC) -o greet main.c\n\t$(CC) -o helper main.c\n")
    workspace.run("init", "greet-1.0")
    assert yaml.safe_load((workspace.root / "dataset/greet-1.0/pbgen_task.yaml").read_text()) == {
        "task_id": "greet-1.0",
        "local_path": "../../greet-1.0",
        "expected_language": "c",
        "build_system": "make",
        "primary_binary": "greet",
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (SERVER, "never overwrites"),
        (["--name", "../out"], "cannot name a benchmark"),
        (["--name", "a", "--type", "cli"], "needs --source, --target, --description"),
        ([*SERVER, "--name", "a", "--source-port-env", "a b"], "port_env_var"),
        (["absent"], "is not a folder"),
    ],
)
def test_a_refusal_writes_nothing(workspace, arguments, message):
    mine = workspace.write("dataset/shop/benchmark.yml", "mine")
    assert message in workspace.run("init", *arguments, expect=2).output
    assert [path.name for path in workspace.root.rglob("*")] == ["dataset", "shop", "benchmark.yml"]
    assert mine.read_text() == "mine"
