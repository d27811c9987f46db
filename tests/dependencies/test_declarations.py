import pytest

from benchgraph import trees
from benchgraph.dependencies import pip
from benchgraph.dependencies.model import failure
from benchgraph.errors import BuildFailed, InfrastructureError


@pytest.mark.parametrize(
    "text",
    ["project = 1", "[project]\ndependencies = [1]", "[build-system]\nrequires = 'x'", "a = " + "[" * 5000, "a ="],
    ids=lambda text: text[:20],
)
def test_a_wrong_pyproject_is_a_failed_build(tmp_path, text):
    trees.write(tmp_path, "pyproject.toml", text)
    with pytest.raises(BuildFailed, match=r"pyproject\.toml"):
        pip.declared(tmp_path)


def test_files_that_include_each_other_are_read_once(tmp_path):
    trees.write(tmp_path, "project/requirements.txt", "a\n" + "-r more/../requirements.txt\n-r more/b.txt\n" * 20)
    trees.write(tmp_path, "project/more/b.txt", f"b\n-r ../requirements.txt\n-r ../../outside.txt\n-r {'x' * 300}\n")
    trees.write(tmp_path, "outside.txt", "c\n")
    assert pip.declared(tmp_path / "project") == ["a", "b"]


@pytest.mark.parametrize(
    ("output", "kind"),
    [
        ("ModuleNotFoundError: No module named 'numpy'", BuildFailed),
        ("Because certificate-tools was not found in the package registry", BuildFailed),
        ("Could not find artifact org.bouncycastle:bcpkix-jdk18on:jar:9", BuildFailed),
        ("getaddrinfo ENOTFOUND mirror", InfrastructureError),
        ("invalid peer certificate: UnknownIssuer", InfrastructureError),
        ("[SSL: CERTIFICATE_VERIFY_FAILED]", InfrastructureError),
        ("PKIX path building failed", InfrastructureError),
    ],
)
def test_a_wrong_dependency_is_not_taken_for_an_outage(output, kind):
    assert type(failure(output)) is kind
