"""Java libraries and plugins, for Maven and Gradle. Build scripts are code, so they are read and never run."""

import re
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from benchgraph import trees
from benchgraph.dependencies.model import Dependencies, declarations, fetched, online, refusal
from benchgraph.sandbox.model import Isolation, Mount

_ONLY_CENTRAL = b"""<settings><mirrors><mirror>
<id>none</id><mirrorOf>*,!central</mirrorOf><url>file:///nowhere</url><blocked>true</blocked>
</mirror></mirrors></settings>"""
FETCH = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1"
_BOUND_PLUGINS = " && mvn -B -q -s settings.xml -Dmaven.repo.local=/deps/repository resources:help compiler:help"
"""A packaging from an extension binds versions of these that no goal fetches in full. Asking for their help does."""
_TEST_RUNNERS = f""" || exit; cd /deps/repository
get() {{ mvn -B -q -s /deps/project/settings.xml -Dmaven.repo.local=$PWD {FETCH}:get -Dartifact=$1; }}
for version in $(ls org/apache/maven/plugins/maven-surefire-plugin); do
  for runner in junit3 junit4 junit-platform; do get org.apache.maven.surefire:surefire-$runner:$version; done
done
for jar in $(find org/junit/platform -name 'junit-platform-commons-*.jar'); do
  for part in launcher engine; do get org.junit.platform:junit-platform-$part:$(basename $(dirname $jar)); done
done; true"""
"""Surefire chooses these only when it runs tests, so no goal fetches them ahead."""
_COORDINATE = re.compile(r"""["']([\w.-]+):([\w.-]+):([\w.-]+)["']""")
_SETUP = """mkdir -p ~/.m2 ~/.gradle; cp -rs /deps/maven/repository ~/.m2/repository
find ~/.m2 \\( -name _remote.repositories -o -name '*.lastUpdated' -o -name resolver-status.properties \\) -delete
echo '<settings><offline>true</offline><interactiveMode>false</interactiveMode></settings>' > ~/.m2/settings.xml
echo 'org.gradle.daemon=false' > ~/.gradle/gradle.properties
echo 'allprojects { afterEvaluate { repositories.clear(); repositories.mavenLocal() } }' > ~/.gradle/init.gradle"""


def prefetch(project: Path, toolchain: str, isolation: Isolation, trusted: bool) -> Dependencies:
    files = declarations(project, ["pom.xml", "!**/src/**", "!target/"])
    if "pom.xml" in files:
        if not trusted and any(
            re.search(rb"<(pluginR|r)epository>(?:(?!</).|</(?!\w*epository>))*<id>\s*central", pom, re.S)
            for pom in files.values()
        ):
            raise refusal("a repository named central")
        goal = f"{FETCH}:go-offline {FETCH}:resolve {FETCH}:resolve-plugins"
        goal += _BOUND_PLUGINS * any(re.search(rb"<extensions>\s*true", pom) for pom in files.values())
        goal += _TEST_RUNNERS * bool(trees.select(project, ["**/src/test/"]))
        own_repositories = trusted and any(b"epository>" in pom for pom in files.values())
        folder = _repository(files, goal, isolation, own_repositories)
    elif coordinates := _gradle_coordinates(project):
        folder = libraries(coordinates, isolation)
    else:
        return Dependencies()
    jars = (path.relative_to(folder / "repository").parts for path in (folder / "repository").rglob("*.jar"))
    names = {f"{'.'.join(parts[:-3])}:{parts[-3]}" for parts in jars}
    return Dependencies((Mount(folder, "/deps/maven"),), {}, _SETUP, tuple(sorted(names)))


def libraries(coordinates: Iterable[tuple[str, ...]], isolation: Isolation) -> Path:
    """A folder whose `repository/` holds each (group, artifact, version[, classifier]) and what it needs."""
    tags = ("groupId", "artifactId", "version", "classifier")
    listed = "".join(
        f"<dependency>{''.join(f'<{tag}>{text}</{tag}>' for tag, text in zip(tags, each, strict=False))}</dependency>"
        for each in sorted(coordinates)
    )
    head = "<modelVersion>4.0.0</modelVersion><groupId>g</groupId><artifactId>a</artifactId><version>1</version>"
    pom = f"<project>{head}<dependencies>{listed}</dependencies></project>"
    return _repository({"pom.xml": pom.encode()}, f"{FETCH}:resolve", isolation, False)


def _repository(files: dict[str, bytes], goal: str, isolation: Isolation, trusted: bool) -> Path:
    files = files | {"settings.xml": b"<settings/>" if trusted else _ONLY_CENTRAL}
    script = f"mvn -B -q -s settings.xml -Dmaven.repo.local=/deps/repository {goal}"
    return fetched("maven", (files, goal), lambda folder: online(script, files, folder, "java", isolation))


def _gradle_coordinates(project: Path) -> set[tuple[str, ...]]:
    """Those written out in full, in a build script or a version catalog."""
    scripts = declarations(project, ["*.gradle", "*.gradle.kts", "*.versions.toml"])
    found: set[tuple[str, ...]] = set()
    for name, content in scripts.items():
        text = content.decode(errors="replace")
        with suppress(tomllib.TOMLDecodeError, KeyError, TypeError):
            catalog = tomllib.loads(text) if name.endswith(".toml") else {}
            for entry in (entry for entry in catalog.get("libraries", {}).values() if isinstance(entry, dict)):
                version = entry["version"]
                version = version if isinstance(version, str) else catalog["versions"][version["ref"]]
                text += "\n'{}:{}'".format(entry.get("module") or f"{entry['group']}:{entry['name']}", version)
        found.update(
            match.groups() for line in text.splitlines() if "-bom:" not in line for match in _COORDINATE.finditer(line)
        )
    return found
