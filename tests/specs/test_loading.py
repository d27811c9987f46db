import contextlib
from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchgraph.errors import InputError
from benchgraph.specs import checking, loading
from benchgraph.specs.profile import Profile
from benchgraph.specs.translation import Translation

CLEAN = "primary_binary: café\nexpected_language: c/c++\niterations: 2\nnotes: |\n  one\n  two\n"


@pytest.fixture
def load(tmp_path):
    def load(content, schema="profile", kind=Profile):
        (tmp_path / "spec.yml").write_bytes(content.encode() if isinstance(content, str) else content)
        return loading.load(tmp_path / "spec.yml", schema, kind)

    return load


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        f"\n\n{CLEAN}\n\n",
        CLEAN.replace("c/c++", "C/C++"),
        f"---\n{CLEAN}seed:\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(load, saved):
    assert load(saved) == load(CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\niteratons: 2\n", ":2: unknown key 'iteratons'\n  Did you mean 'iterations'?"),
        ("seed: 1\n\nseed: 2\n", ":3: the key 'seed' is given twice, first on line 1"),
        ('iterations: "2"\n', "Remove the quotes around 2."),
        ("seed:\u00a01\nnotes: x\n", "no-break space"),
        ("```yaml\nseed: 1\n```\n", "Remove the ``` lines"),
        ("iterations: [1]\n", ":1: iterations must be a whole number"),
        (
            "repo_url: x\ncommit_sha: 0123456\n",
            ':2: commit_sha must be text, but YAML reads 0123456 as a number\n  Write it in quotes: "0123456"',
        ),
        ("origin:\n  pypi: a==1\n  sha: x\n", ":3: unknown key 'sha' in origin"),
        ("execution_policy: sandbox-local\n", "Did you mean 'sandboxed-local'?"),
        ("coverage_target: .nan\n", "must be a number"),
        ("origin:\n\tpath: x\n", ":2: not valid YAML"),
        ("notes: café\n".encode("cp1252"), ":1: not UTF-8 text"),
        ("notes: " + "[" * 60 + "]" * 60, "nested more than 50 deep"),
        ("notes: " + "[" * 100_000, "nest"),
        ("notes: " + "x" * (1 << 20), "larger than 1 MiB"),
        (f"notes: &a {'x' * 500_000}\ndocs: [{'*a, ' * 50}]\n", "once aliases are expanded"),
        (f"notes: &a {{? {'x' * 500_000} : 1}}\ndocs: [{'*a, ' * 50}]\n", "once aliases are expanded"),
        ("notes: &a [*a]\n", "once aliases are expanded"),
        (
            "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "once aliases are expanded",
        ),
    ],
    ids=lambda value: repr(value[:25]),
)
def test_a_fault_has_its_line_cause_and_remedy(load, text, message):
    with pytest.raises(InputError) as caught:
        load(text)
    assert message in str(caught.value) and caught.value.remedy


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("# one\nseed:5\n", 2),
        ("\ufeffseed:5\r\n\r\nnotes: x\r\n", 1),
        ("seed:5\n# two\nnotes: x\niterations:2\n", 1),
        ("docs:\n  - a:b\nseed:5\nnotes: x\n", 3),
        ("notes: |\n  see:this\nseed:5\niterations: 2\n", 3),
        ("repo_url: https://example.org/x\nseed:5", 2),
        ("notes: x\norigin:\n  seed:5\n", 3),
        ("notes: x\norigin: {seed:5}\n", 2),
    ],
)
def test_a_colon_without_its_space_is_named(load, text, line):
    with pytest.raises(InputError) as caught:
        load(text)
    assert str(caught.value).endswith(f"spec.yml:{line}: 'seed:5' has no space after the colon\n  Write 'seed: 5'.")


def test_the_profiles_and_benchmarks_of_other_tools_load(load):
    profile = load(
        "task_id: c_make\nlocal_path: examples/make\nexpected_language: c/c++\nprimary_binary: calc\ncoverage_backend: c-family-gcov\n"
        'dependency_policy: offline\ntrusted_local: true\niterations: 1\nbenchmark_commands:\n  - ["--version"]\nsafe_command_deny_patterns: ["rm"]\n'
    )
    assert (profile.language, profile.benchmark_commands, profile.model_temperature) == ("c", (("--version",),), 0.2)
    side = "{language: %s, description: d, install_cmd: i, build_cmd: b, run_cmd: r, port: 3000, port_env_var: P, startup_wait: 3}"
    header = "benchmark: {name: n, type: server, description: d, source_language: python, target_language: java}\n"
    text = f"{header}source: {side % 'python'}\ndestination: {side % 'java'}\ntesting: {{tool: pytest, test_files: [t.py], test_dir: tests}}\n"
    assert load(text, "benchmark", Translation).testing.test_files == ("t.py",)


def test_a_remembered_file_is_checked_again_once_it_changes(tmp_path):
    @dataclass
    class Seeded:
        seed: int

    path = tmp_path / "spec.yml"
    for seed in (1, 1, 2):
        path.write_text(f"seed: {seed}")
        assert loading.load(path, "profile", Seeded, memo=tmp_path / "memo") == Seeded(seed)


@given(
    st.lists(
        st.sampled_from([*"{}[]:,-&*!|>'\"\n ?#%", "seed", "<<", "origin", "docs", "!!int ", "1", ": ", "\n  "]),
        max_size=25,
    )
)
def test_any_text_gives_a_spec_or_an_input_error(parts):
    with contextlib.suppress(InputError):
        assert checking.check("".join(parts).encode(), "spec.yml", "profile", {})["iterations"] >= 1
