"""The first files of a translation benchmark."""

import argparse

import msgspec

from benchgraph.errors import InputError
from benchgraph.packages.prompts import translation_prompt
from benchgraph.sandbox import images, toolchains
from benchgraph.scaffold.kinds import as_yaml, template
from benchgraph.specs.checking import check
from benchgraph.specs.translation import FILE, METADATA_FILE, Translation

_USUAL_COMMANDS = {
    "python": ("", "python app.py"),
    "c": ("make", "./app"),
    "go": ("go build -o app", "./app"),
    "rust": ("cargo build --release", "./target/release/app"),
    "java": ("mvn clean package -DskipTests", "java -jar target/*.jar"),
    "node": ("npm install", "node app.js"),
}


def files(options: argparse.Namespace, name: str, origin: str | None) -> dict[str, str]:
    if missing := [f"--{key}" for key in ("type", "source", "target", "description") if not getattr(options, key)]:
        raise InputError(f"a translation needs {', '.join(missing)}", "See benchgraph init --help.")
    source, target = options.source.strip().lower(), options.target.strip().lower()
    header = {"name": name, "type": options.type, "description": options.description}
    header |= {"source_language": source, "target_language": target}
    test_file = "test_api.py" if options.type == "server" else "test_cli.py"
    text = as_yaml(
        {
            "benchmark": header,
            "source": _side(options, "source", source),
            "destination": _side(options, "target", target),
            "testing": {"tool": "pytest", "test_files": [test_file], "test_dir": "tests"},
            "origin": origin and {"path": origin},
        }
    )
    spec = msgspec.convert(check(text.encode(), FILE, "benchmark", {}), Translation)
    mounted = {"build": {"context": ".", "dockerfile": "Dockerfile.dev"}, "volumes": ["./workspace:/workspace"]}
    runtimes = images.dockerfile([_toolchain(source), _toolchain(target)])
    return {
        FILE: text,
        METADATA_FILE: as_yaml(header) + template("metadata.txt"),
        "Dockerfile.dev": f'{runtimes}\nWORKDIR /workspace\nCMD ["/bin/bash"]\n',
        "docker-compose.dev.yml": as_yaml({"services": {"dev": {**mounted, "stdin_open": True, "tty": True}}}),
        **({} if origin else {"workspace/src/": ""}),
        "workspace/dst/": "",
        "workspace/prompt.md": translation_prompt(spec.benchmark, spec.source, spec.destination, ()),
        "tests/conftest.py": template(f"{options.type}_conftest.txt"),
        f"tests/{test_file}": template(f"{options.type}_test.txt"),
        "tests/requirements.txt": "pytest\n" + "requests\n" * (options.type == "server"),
        "reference/": "",
    }


def _toolchain(language: str) -> str:
    return next(iter(toolchains.of_language(language)), language)


def _side(options: argparse.Namespace, side: str, language: str) -> dict[str, object]:
    description, build, run, variable = (
        getattr(options, f"{side}_{key}") for key in ("desc", "build", "run", "port_env")
    )
    usual_build, usual_run = _USUAL_COMMANDS.get(_toolchain(language), ("", "./app"))
    fields = {"language": language, "description": description, "build_cmd": build or (not run and usual_build)}
    fields["run_cmd"] = run or usual_run
    if options.type == "server":
        fields |= {"port": 3000, "port_env_var": variable or "SERVER_PORT", "startup_wait": 3}
    return {key: value for key, value in fields.items() if value}
