"""Maven and npm projects build without a network, from what was fetched for them."""

import pytest

from benchgraph import dependencies, trees
from benchgraph.errors import BuildFailed
from benchgraph.languages.model import Recipe
from benchgraph.languages.site import open_site
from benchgraph.sandbox.model import Isolation

POM = """<project><modelVersion>4.0.0</modelVersion><groupId>g</groupId><artifactId>a</artifactId><version>1</version>
<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
{}</project>"""
JUNIT = """<dependencies><dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId>
<version>5.10.2</version><scope>test</scope></dependency></dependencies>
<build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>3.2.5</version></plugin></plugins></build>"""


@pytest.mark.parametrize("command", ["npm install", "npm ci"])
def test_npm(tmp_path, command):
    trees.write(tmp_path, "package.json", '{"name": "a", "dependencies": {"is-number": "7.0.0"}}')
    with open_site(tmp_path, Recipe(), ("node",), trusted=False) as site:
        assert site.sh(f"{command} >&2 && node -p 'require(\"is-number\")(5)'").stdout == b"true\n"
        assert "is-number" in site.dependencies[0].names


@pytest.mark.acceptance
def test_maven_with_unit_tests(tmp_path):
    trees.write(tmp_path, "pom.xml", POM.format(JUNIT))
    trees.write(tmp_path, "src/test/java/ATest.java", "class ATest { @org.junit.jupiter.api.Test void runs() {} }")
    with open_site(tmp_path, Recipe(), ("java",), trusted=False) as site:
        assert b"Tests run: 1" in site.sh("mvn clean package").stdout


@pytest.mark.parametrize(
    ("toolchain", "name", "text"),
    [
        ("node", "package.json", '{"dependencies": {"a": "git+file:///nowhere"}}'),
        ("java", "pom.xml", POM.format("<repository><url>file:///nowhere</url><id>central</id></repository>")),
    ],
)
def test_a_submission_depends_on_the_registry_only(tmp_path, toolchain, name, text):
    trees.write(tmp_path, name, text)
    with pytest.raises(BuildFailed, match="registry"):
        dependencies.prefetch(tmp_path, [toolchain], Isolation(), trusted=False)
