"""Java, built with Maven, Gradle or javac, and measured with JaCoCo."""

import re
import shlex
import struct
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from xml.etree import ElementTree

from benchgraph import machine, trees
from benchgraph.dependencies import maven
from benchgraph.errors import InfrastructureError, InputError
from benchgraph.languages import TEST_CODE
from benchgraph.languages.gold import script_for
from benchgraph.languages.model import (
    DATA,
    PROGRAM_FOLDER,
    ROOT,
    TRACE_FOLDER,
    FileCoverage,
    Flavor,
    Launch,
    Program,
    Tracer,
)
from benchgraph.languages.site import Site
from benchgraph.sandbox import session
from benchgraph.sandbox.model import BUILD_LIMITS, Box, Command, Completed, Isolation, Mount

SUFFIXES = (".java",)
DEBRIS = ("*.java", "/tree/**/target/", "/tree/**/build/", "/tree/.gradle/", "/tree/.build/")
RUNS = 2_000

_JACOCO = "0.8.13"
_JAVA = ("java", "-Xshare:auto", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xss8m")
_MAVEN = "mvn -B -q -Dmaven.test.skip=true compile {fetch}:copy-dependencies -DincludeScope=runtime -DoutputDirectory=/program/lib"
_GRADLE_LIBRARIES = """allprojects { afterEvaluate { p -> if (p.plugins.hasPlugin("java")) p.tasks.register("libraries", Copy) {
from p.configurations.runtimeClasspath; into "/program/lib" } } }"""


def detect(source: Path) -> str | None:
    marks = {"pom.xml": "maven", "build.gradle": "gradle", "build.gradle.kts": "gradle", "settings.gradle": "gradle"}
    found = next((system for name, system in marks.items() if (source / name).is_file()), "javac")
    return found if trees.select(source, ["*.java"]) else None


def toolchains(source: Path) -> tuple[str, ...]:
    return ("java",)


def build(site: Site, flavor: Flavor) -> Launch | None:
    if flavor == "twin":
        return None
    if flavor == "gold" or site.built is None:
        _compile(site)
    main = _main_class(site)
    path = f"{ROOT}/classes:{ROOT}/lib/*"
    options: tuple[str, ...] = ()
    if flavor == "coverage":
        _instrument(site)
        path = f"{ROOT}/probe/classes:{ROOT}/lib/*:{ROOT}/probe/agent.jar"
        options = (f"-Djacoco-agent.destfile={DATA}/jacoco.exec",)
    name = Path(site.recipe.primary_binary or main.rpartition(".")[2]).name.removesuffix(".jar")
    return Launch(name, (*_JAVA, *options, "-cp", path, main), {}, ("java",))


def _compile(site: Site) -> None:
    tool = {"maven": ("mvn", "maven"), "gradle": ("gradle", "gradle")}.get(site.recipe.build_system or "")
    if site.recipe.isolation.policy != "docker-no-network":
        machine.require(*tool or ("javac", "default-jdk-headless"))
    units = shlex.join(
        f"./{n}" for n in sorted(site.sources) if n.endswith(".java") and not trees.matcher(TEST_CODE)(n)
    )
    trees.write(site.shims, "libraries.gradle", _GRADLE_LIBRARIES)
    scripts = {
        "maven": _MAVEN.format(fetch=maven.FETCH),
        "gradle": "gradle --offline -q -I /.benchgraph/shims/libraries.gradle classes libraries",
        "javac": f"javac -g -encoding UTF-8 -d .build/classes {units}",
    }
    site.sh(script_for(site, scripts))
    if site.recipe.build_command and (site.tree / "pom.xml").exists():
        site.attempt(scripts["maven"])
    trees.remove(site.root / "classes")
    (site.root / "lib").mkdir(exist_ok=True)
    made = re.compile(r"((?:.*/)?(?:target/classes|build/classes/\w+/main|build/resources/main|\.build/classes))/")
    for folder in sorted({found[1] for name in trees.files(site.tree) if (found := made.match(name))}):
        trees.copy(site.tree / folder, site.root / "classes")
    (site.root / "classes/module-info.class").unlink(missing_ok=True)


def _main_class(site: Site) -> str:
    classes = site.root / "classes"
    mains = [
        name.removesuffix(".class").replace("/", ".")
        for name in trees.select(classes, ["*.class"])
        if b"\x01\x00\x04main" in (code := (classes / name).read_bytes()) and b"([Ljava/lang/String;)V" in code
    ]
    wanted = site.recipe.primary_binary or ""
    if named := [main for main in mains if wanted in (main, main.rpartition(".")[2])]:
        return named[0]
    scripts = " ".join(
        (site.tree / n).read_text(errors="replace") for n in trees.select(site.tree, ["pom.xml", "*.gradle*"])
    )
    declared = [main for main in mains if re.search(rf"[>\"' ]{re.escape(main)}[<\"'\s]", scripts)] or mains
    # A jar's or project's name stands for the main class that the build declares.
    stem = re.sub(r"(-?[\d*].*)?\.jar$", "", Path(wanted).name)
    if len(declared) == 1 and (wanted.endswith(".jar") or stem.lower() in scripts.lower()):
        return declared[0]
    listing = ", ".join(mains[:20]) or "none"
    cause = f"primary_binary '{wanted}' is not among" if wanted else "there is not exactly one of"
    raise InputError(f"{cause} the main classes ({listing})", "Name the class as primary_binary.")


def _instrument(site: Site) -> None:
    wanted = {"agent.jar": ("org.jacoco.agent", "runtime"), "cli.jar": ("org.jacoco.cli", "nodeps")}
    coordinates = [("org.jacoco", name, _JACOCO, kind) for name, kind in wanted.values()]
    repository = maven.libraries(coordinates, site.recipe.isolation) / "repository/org/jacoco"
    for jar, (name, kind) in wanted.items():
        trees.copy(repository / name / _JACOCO / f"{name}-{_JACOCO}-{kind}.jar", site.root / "probe" / jar)
    trees.copy(Path(__file__).with_name("inside") / "Batch.java", site.root / "probe/Batch.java")
    site.sh(
        "cd /program/probe && java -jar cli.jar instrument ../classes --dest classes --quiet && "
        "javac -nowarn -cp agent.jar -d batch Batch.java && rm Batch.java"
    )


def tracer(program: Program, isolation: Isolation, counts: Callable[[str], bool]) -> Tracer:
    """One JVM runs a batch of commands, each in a class loader of its own."""
    argv = program.argv()
    at = argv.index("-cp")
    probe = f"{PROGRAM_FOLDER}/probe"
    start = (
        *_JAVA,
        "-Djacoco-agent.output=none",
        "-cp",
        f"{probe}/batch:{probe}/agent.jar",
        "Batch",
        PROGRAM_FOLDER,
        argv[at + 2],
    )

    def run(sandbox: session.Session, commands: Sequence[Command]) -> list[Completed]:
        results: list[Completed] = []
        while len(results) < len(commands):
            rest = commands[len(results) :]
            request = b"".join(_request(command, argv[at + 3 :]) for command in rest)
            batch = Command(start, env=rest[0].env, stdin=request, timeout=30 + 2 * len(rest), collect=TRACE_FOLDER)
            done = sandbox.run_fresh([batch])[0]
            replies = [_reply(done.collected[str(index)]) for index in range(len(done.collected))]
            results += replies or [done._replace(collected={})]
        return results

    return Tracer(program.box(isolation), run, lambda collected: features(collected.get("jacoco.exec", b"")), True)


def _request(command: Command, leading: Sequence[str]) -> bytes:
    arguments = [word.encode() for word in (*leading, *command.argv)]
    files = [part for name, content in command.files.items() for part in (name.encode(), content)]
    lists = ([command.stdin], arguments, files)
    return struct.pack(">i", int(command.timeout * 1000)) + b"".join(
        struct.pack(">i", len(parts)) + b"".join(struct.pack(">i", len(p)) + p for p in parts) for parts in lists
    )


def _reply(content: bytes) -> Completed:
    code, timed_out, wrote, out, err = struct.unpack_from(">i??ii", content)
    stdout, stderr, data = content[14 : 14 + out], content[14 + out : 14 + out + err], content[14 + out + err :]
    return Completed(code, stdout, stderr, 0, timed_out, False, {"": b""} if wrote else {}, {"jacoco.exec": data})


def features(content: bytes) -> frozenset[int]:
    """After its header and session, an execution file has each class's id, name and packed probes."""
    found: list[int] = []
    with suppress(struct.error, IndexError):
        at = 8 + struct.unpack_from(">H", content, 6)[0] + 16
        while content[at] == 0x11:
            key = content[at + 1 : at + 9]
            at += 11 + struct.unpack_from(">H", content, at + 9)[0]
            size = shift = 0
            while True:
                size, shift, at = size | (content[at] & 127) << shift, shift + 7, at + 1
                if content[at - 1] < 128:
                    break
            found += _probes(key, content[at : (at := at + (size + 7) // 8)])
    return frozenset(found)


@lru_cache(20_000)
def _probes(key: bytes, packed: bytes) -> list[int]:
    bits = int.from_bytes(packed, "little")
    return [zlib.crc32(key) << 18 | index << 2 for index in range(8 * len(packed)) if bits >> index & 1]


def report(program: Program, isolation: Isolation, data: Path) -> Mapping[str, FileCoverage]:
    box = Box(isolation, (*program.box(isolation).mounts, Mount(data, "/data", True)), ("java",), limits=BUILD_LIMITS)
    script = "find . -name '*.exec' -exec cat {} + > all && java -jar /program/probe/cli.jar report all "
    done = session.run(box, session.shell(script + "--classfiles /program/classes --xml report.xml --quiet", "/data"))
    if not done.ok:
        raise InfrastructureError(f"JaCoCo failed: {done.tail()}", "Use a JDK that JaCoCo supports.")
    sources = sorted(trees.select(program.root / "tree", ["*.java"]), key=trees.matcher(TEST_CODE))
    result = {}
    for package in ElementTree.parse(data / "report.xml").iter("package"):
        for file in package.iter("sourcefile"):
            tail = f"/{package.attrib['name']}/{file.attrib['name']}".replace("//", "/")
            lines = [{key: int(value) for key, value in line.attrib.items()} for line in file.iter("line")]
            endings = (tail, f"/{file.attrib['name']}")  # A small program may keep no folders for its packages.
            result[next((name for end in endings for name in sources if f"/{name}".endswith(end)), tail)] = (
                FileCoverage(
                    frozenset(line["nr"] for line in lines),
                    frozenset(line["nr"] for line in lines if line["ci"]),
                    sum(line["mb"] + line["cb"] for line in lines),
                    sum(line["cb"] for line in lines),
                )
            )
    return result
