import programs
from workspaces import Workspace

HIDDEN = programs.ADDER.replace(
    "    if (argc == 3) {",
    r"""    if (argc == 4 && !strcmp(argv[1], "--secret-mode"))
        return printf("secret %zu\n", strlen(argv[2])) < 0;
    if (argc == 5)
        return fputs("adder: that is far too many words\n", stderr) >= 0 ? 2 : 3;
    if (argc == 3) {""",
)
FILES = {"adder.c": HIDDEN, "README.md": programs.README + "`adder 1 2 3 4`\n"}


def test_the_search_finds_what_the_docs_do_not_say_and_the_seed_alone_decides(workspace, tmp_path):
    other, fields = Workspace(tmp_path / "other"), {"iterations": 2, "runs_per_iteration": 200}
    programs.adder(workspace, FILES, **fields).run("build:adder", "jobs=1")
    programs.adder(other, FILES, **fields).run("build:adder", "jobs=3")
    assert programs.outputs(workspace) == programs.outputs(other)
    cases, summary = workspace.cases("adder"), workspace.json("artifacts/adder/reports/RUN_SUMMARY.json")
    assert {case["fairness"] for case in cases if case["expected_stdout"]["exact"].startswith("secret")} == {
        "source-only"
    }
    assert summary["line_coverage"] == 1 and summary["floor"] <= 0.02 and summary["error_share"] <= 0.3
    graded = workspace.grade("adder", programs.script_submission(workspace, "#!/bin/sh\necho other words >&2; exit 2"))
    assert graded["tests_passed"] == 0 and graded["pass_counts"]["undocumented-wording"] > 0
    assert graded["total_tests"] == graded["total_counts"]["generated"] < len(cases)
    label = other.run("gates:adder", "seed=1").stdout.partition(":")[0]
    assert len({case["test_id"] for case in other.cases(label)} - {case["test_id"] for case in cases}) > len(cases) / 2


def test_a_word_of_the_source_that_is_only_data_leaves_a_case_scored(workspace):
    code = 'import sys\nprint("hush" if sys.argv[1:2] == ["whisper"] else "said", sys.argv[2:])\n'
    commands = [["whisper", "hello"], ["hello", "whisper"]]
    programs.benchmark(workspace, "talk", {"talk.py": code}, benchmark_commands=commands).run("gates:talk")
    labels = {tuple(case["args"]): case["fairness"] for case in workspace.cases("talk")}
    assert [labels[tuple(command)] for command in commands] == ["source-only", "documented"]


def test_examples_are_tried_as_the_script_that_a_flag_names(workspace):
    code = r"""
    #include <stdio.h>
    #include <string.h>
    int main(int c, char **v) {
        FILE *script = c == 3 && !strcmp(v[1], "-f") ? fopen(v[2], "r") : 0;
        int a, b;
        if (!script) return puts("usage: calc\n  -f FILE  run a script") < 0;
        if (fscanf(script, "multiply %d by %d", &a, &b) == 2) printf("%d\n", a * b);
    }"""
    files = {"calc.c": code, "examples/area.calc": "multiply 12 by 34\n"}
    programs.benchmark(workspace, "calc", files, runs_per_iteration=0).run("gates:calc")
    assert "408\n" in [case["expected_stdout"]["exact"] for case in workspace.cases("calc")]


def test_a_variable_that_an_example_names_is_set(workspace):
    code = "import os, sys\nprint(os.environ.get(sys.argv[-1], '').upper())\n"
    programs.benchmark(workspace, "show", {"show.py": code, "README.md": "`show PAGER`"}).run("gates:show")
    assert "SOME VALUE\n" in [case["expected_stdout"]["exact"] for case in workspace.cases("show")]


def test_a_literal_of_a_test_loses_the_indentation_of_its_code(workspace):
    code = "import sys\ntext = sys.stdin.read()\nprint('found', len(text)) if '\\nkey\\n' in text else print('no')\n"
    files = {"find.py": code, "tests/test_find.py": 'def test():\n    run("""\n    key\n    more words\n    """)\n'}
    programs.benchmark(workspace, "find", files).run("gates:find")
    assert "\nkey\nmore words\n" in [case["stdin"] for case in workspace.cases("find")]


def test_a_shell_suite_is_recorded_with_its_files_and_left_out_of_the_package(workspace):
    code = '#include <stdio.h>\nint main(int c, char **v) { FILE *f = c == 2 ? fopen(v[1], "r") : 0; if (f) printf("first %c\\n", fgetc(f)); }'
    script = (
        '#!/bin/sh\nd=$(mktemp -d); echo Q > "$d/input.txt"\nTOOL=./adder ./adder "$d/input.txt" | grep "first Q"\n'
    )
    programs.adder(workspace, {"adder.c": code, "tests/run.sh": script}, upstream_tests=[]).run("build:adder")
    [case] = [case for case in workspace.cases("adder") if case["provenance"] == "upstream"]
    assert (case["args"], case["fixture_files"], case["expected_stdout"]["exact"]) == (
        ["input.txt"],
        {"input.txt": "Q\n"},
        "first Q\n",
    )
    assert workspace.json("artifacts/adder/search/harvested_files.json") == ["tests/run.sh"]
    label = workspace.run("tests:adder:upstream", "withhold_upstream_tests=true").stdout.partition(":")[0]
    assert workspace.json(f"artifacts/{label}/search/upstream.json") == {"candidates": []}
