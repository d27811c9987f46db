import shutil
import subprocess

import pytest

import programs

PYTHON = """
import sys
def main():
    if len(sys.argv) > 9:
        print("many")
    print("the total is", sum(int(word) for word in sys.argv[1:] if word.isdigit()))
"""
GO = """
package main
import ("fmt"; "os"; "strconv"; "time")
func main() {
    if len(os.Args) == 2 {
        fmt.Println("the year is", time.Now().Year())
    } else if len(os.Args) == 3 {
        a, _ := strconv.Atoi(os.Args[1])
        b, _ := strconv.Atoi(os.Args[2])
        fmt.Println("the total is", a+b)
    }
}
"""
RUST = """
fn main() {
    let numbers: Vec<i64> = std::env::args().filter_map(|word| word.parse().ok()).collect();
    if numbers.len() > 9 {
        println!("many");
    }
    println!("the total is {}", numbers.iter().sum::<i64>());
}
"""
JAVA = """
package demo;
public class Adder {
    public static void main(String[] words) {
        if (words.length > 9) {
            System.out.println("many");
        }
        if (words.length != 2) System.exit(2);
        System.out.println("the total is " + (Long.parseLong(words[0]) + Long.parseLong(words[1])));
    }
}
"""
POM = """<project><modelVersion>4.0.0</modelVersion><groupId>demo</groupId><artifactId>adder</artifactId><version>1</version>
<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties></project>"""
PROJECT = '[project]\nname = "adder"\nversion = "1"\nscripts = {adder = "adding:main"}\n'
CRATE = """[package]\nname = "adder"\nversion = "1.0.0"\nedition = "2021"
[[example]]\nname = "shown"\n[[bench]]\nname = "not-shipped"\n"""
C = programs.ADDER.replace("    if (argc == 3) {", '    if (argc > 9)\n        puts("many");\n    if (argc == 3) {')

BUILDS = {
    "make": {"Makefile": "adder: adder.c\n\tgcc -O2 -o adder adder.c\n", "adder.c": C},
    "cmake": {"CMakeLists.txt": "project(a CXX)\nadd_executable(adder adder.cpp)\n", "adder.cpp": C},
    "autotools": {
        "configure.ac": "AC_INIT([a],[1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
        "Makefile.am": "bin_PROGRAMS = adder\n",
        "adder.c": C,
    },
    "script": {"adder.py": PYTHON + "main()\n"},
    "package": {"adder/__init__.py": PYTHON, "adder/__main__.py": "from adder import main\nmain()\n"},
    "entrypoint": {"pyproject.toml": PROJECT, "src/adding/__init__.py": PYTHON},
    "go": {"go.mod": "module example.test/adder\ngo 1.20\n", "main.go": GO},
    "cargo": {"Cargo.toml": CRATE, "src/main.rs": RUST, "examples/shown.rs": "fn main() {}"},
    "maven": {"pom.xml": POM, "src/main/java/demo/Adder.java": JAVA},
    "gradle": {"build.gradle": "plugins { id 'java' }\n// adder\n", "src/main/java/demo/Adder.java": JAVA},
}


@pytest.mark.parametrize(
    "system", [pytest.param(name, marks=[pytest.mark.acceptance] * (name == "gradle")) for name in BUILDS]
)
def test_each_build_system_gives_gold_real_coverage_and_mutants(workspace, tmp_path, system):
    files = {**BUILDS[system], "README.md": programs.README + "`adder year`\n" * (system == "go")}
    programs.benchmark(workspace, "adder", files, primary_binary="adder", mutants=2).run("build:adder")
    summary = workspace.json("artifacts/adder/reports/RUN_SUMMARY.json")
    assert summary["build_system"] == system and 0.4 < summary["line_coverage"] < 1
    answers = [case["expected_stdout"]["exact"] for case in workspace.cases("adder")]
    assert "the total is 32\n" in answers and not any("year" in answer for answer in answers)
    moved = shutil.copytree(workspace.root / "artifacts/adder/packages/evaluator/gold", tmp_path / "else where")
    assert subprocess.check_output([moved / "executable", "2", "3"], cwd="/") == b"the total is 5\n"
    if system in ("make", "script", "go", "cargo", "maven"):
        workspace.run("mutants:adder")
        assert len(workspace.json("artifacts/adder/reports/mutation_report.json")["mutants"]) == 2


RULE = "adder: adder.c\n\t$(CC) $(EXTRA) -o adder adder.c\n"
READS_DATA = C.replace("if (argc == 3)", 'if (argc == 3 && fopen(DATA "/word", "r"))')
ODD_BUILDS = {
    "a configure of its own": {
        "configure": "#!/bin/sh\n[ $# = 0 ] && echo EXTRA=-O1 > settings\n",
        "Makefile": "include settings\n" + RULE,
    },
    "configure.sh": {"configure.sh": "#!/bin/sh\ncp Makefile.in Makefile\n", "Makefile.in": RULE, "unused.c": "#error"},
    "BSD make": {"Makefile": ".if 1\nEXTRA=-O1\n.endif\n" + RULE},
    "a manual without its tool": {"Makefile": "all: manual adder\nmanual:\n\tno-such-makeinfo\n" + RULE},
    "data below the prefix": {
        "Makefile": f"prefix = /usr\nEXTRA = -DDATA='\"$(prefix)\"'\n{RULE}install:\n\tinstall -D README.md $(prefix)/word\n",
        "adder.c": READS_DATA,
    },
}


@pytest.mark.parametrize("files", ODD_BUILDS.values(), ids=ODD_BUILDS)
def test_an_odd_build_needs_no_command(workspace, files):
    programs.adder(workspace, {"adder.c": C, **files}, primary_binary="adder").run("gates:adder")
    assert "the total is 32\n" in [case["expected_stdout"]["exact"] for case in workspace.cases("adder")]


def test_a_mutant_that_does_not_compile_is_none_although_the_old_program_is_there(workspace):
    code = C + 'int same(void) { _Static_assert(2 == 2, ""); return 0; }\n'
    files = {"Makefile": "all: manual adder\nmanual:\n\tno-such-makeinfo\n" + RULE, "adder.c": code}
    programs.adder(workspace, files, primary_binary="adder", mutants=99).run("mutants:adder")
    mutants = workspace.json("artifacts/adder/reports/mutation_report.json")["mutants"]
    assert [m["change"] for m in mutants if m["line"] == code.count("\n") - 1] == ["0 becomes 1"]


@pytest.mark.acceptance
def test_a_maven_packaging_from_an_extension_builds_offline(workspace):
    plugin = "<groupId>org.apache.felix</groupId><artifactId>maven-bundle-plugin</artifactId><version>3.0.1</version>"
    build = f"<packaging>bundle</packaging><build><plugins><plugin>{plugin}<extensions>true</extensions></plugin></plugins></build>"
    files = {**BUILDS["maven"], "pom.xml": POM.replace("</project>", build + "</project>")}
    programs.benchmark(workspace, "adder", files).run("gold:adder")
    assert (
        subprocess.check_output([workspace.root / "artifacts/adder/gold/executable", "2", "3"]) == b"the total is 5\n"
    )


def test_gnulib_and_generated_files_are_not_first_party(workspace):
    files = {"lib/x.c": "int unused(int a) {\n return a;\n}\n", "m4/gnulib-comp.m4": "gl_source_base='lib'\n"}
    files["scan[1].c"] = "/* Generated by re2c */\nint scan(int a) {\n return a;\n}\n"
    files["own.c"] = "/* Reads what is\n * generated by others. */\nint own(int a) {\n return a;\n}\n"
    programs.adder(workspace, files).run("gates:adder")
    assert workspace.json("artifacts/adder/reports/coverage_report.json")["excluded_files"] == ["lib/x.c", "scan[1].c"]


def test_gold_keeps_its_data_files(workspace):
    code = "import pathlib, sys\nprint(pathlib.Path(__file__).with_name('word.txt').read_text(), sys.argv[1:])\n"
    files = {"adder.py": code, "word.txt": "data", "README.md": programs.README}
    programs.benchmark(workspace, "adder", files, data_files=["word.txt"]).run("build:adder")
    assert (
        subprocess.check_output([workspace.root / "artifacts/adder/packages/evaluator/gold/executable"]) == b"data []\n"
    )
    assert (workspace.root / "artifacts/adder/packages/solver/assets/word.txt").exists()


def test_a_primary_binary_that_is_not_built_is_never_replaced(workspace):
    programs.benchmark(workspace, "adder", BUILDS["make"], primary_binary="addr")
    assert "'addr' is not among the build's outputs (adder)" in workspace.run("gold:adder", expect=2).output


def test_a_missing_toolchain_names_its_package(workspace, tmp_path):
    programs.benchmark(workspace, "adder", BUILDS["go"])
    assert "apt-get install golang-go" in workspace.run("gold:adder", expect=3, env={"PATH": str(tmp_path)}).output
    assert workspace.json("artifacts/adder/logs/failures/gold.json")["kind"] == "MissingTool"


def test_mutants_are_tried_on_the_upstream_tests_too(workspace):
    check = '[ "$(adder 1 1)" = "the total is 2" ]'
    programs.adder(workspace, upstream_test_command=check, mutants=50).run("build:adder", "mutants:adder")
    report, summary = (
        workspace.json(f"artifacts/adder/reports/{name}.json") for name in ("mutation_report", "RUN_SUMMARY")
    )
    assert report["kill_rate"] > report["upstream_kill_rate"] > 0
    assert summary["line_coverage"] > summary["upstream_line_coverage"] > 0
    survivors = workspace.json("artifacts/adder/qc/surviving_mutants.json")["items"]
    assert len(survivors) == sum(mutant["killed_by"] is None for mutant in report["mutants"])
