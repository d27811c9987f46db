"""A result as JUnit XML, with one suite for each group."""

import re
from xml.etree import ElementTree

from benchgraph.grading.result import Outcome, Result

_ELEMENTS = {"failed": "failure", "timeout": "failure", "skipped": "skipped", "missing": "error"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def xml(result: Result) -> bytes:
    root = ElementTree.Element("testsuites", name=result.task.address)
    groups: dict[str, list[Outcome]] = {}
    if result.test_pass_rate is None:  # An empty report would read as a success.
        groups[result.status] = [Outcome(result.status, "missing", result.status)]
    for outcome in result.outcomes:
        groups.setdefault(outcome.group, []).append(outcome)
    for group, outcomes in groups.items():
        kinds = [_ELEMENTS.get(outcome.verdict) for outcome in outcomes]
        counts = {"failures": kinds.count("failure"), "errors": kinds.count("error"), "skipped": kinds.count("skipped")}
        figures = {name: str(count) for name, count in {"tests": len(kinds), **counts}.items()}
        suite = ElementTree.SubElement(root, "testsuite", figures, name=group)
        for outcome, kind in zip(outcomes, kinds, strict=True):
            case = ElementTree.SubElement(
                suite, "testcase", classname=group, name=outcome.test_id, time=f"{outcome.seconds:.3f}"
            )
            if kind:
                ElementTree.SubElement(case, kind, message=outcome.reason or result.status).text = outcome.output
        ElementTree.SubElement(suite, "system-err").text = result.detail
    text = ElementTree.tostring(root, "unicode")
    return _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], text).encode()
