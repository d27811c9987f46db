from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchgraph.cases.case import Invocation
from benchgraph.errors import InputError
from benchgraph.experiments import agents
from benchgraph.generation import docs, examples, flags, proposals, splitting, vocabulary
from benchgraph.generation.flags import Flag
from benchgraph.generation.mutation import Mutator
from benchgraph.generation.subject import Rules
from benchgraph.languages import gcov_arcs, go, java, rust
from benchgraph.specs.profile import Rule

NOWHERE = Path("/nonexistent")
SIGNS = [
    *"\n \t'\"`\\|<>$[]{}=,.#",
    "tool ",
    "--all",
    "-x",
    "```",
    ".TP\n",
    ".B ",
    "\\f",
    "<<",
    "echo ",
    "printf ",
    "Commands:\n",
    "  ",
    "é",
]
TEXTS = st.lists(st.sampled_from(SIGNS), max_size=40).map("".join)


def rule(**fields):
    return Rule(**{"args": (), "stdin": "", "fixture_files": {}, "replace": {}, **fields})


def test_flags_have_their_names_values_and_choices():
    text = "  -t, --to FORMAT   one of (html, xml)\n      --arg name value  set it\n  --color[=WHEN]\n  -v  loud\nSee also `--old`.\n"
    assert flags.parse([text]) == [
        Flag(("-t", "--to"), ("FORMAT",), ("html", "xml")),
        Flag(("--arg",), ("name", "value")),
        Flag(("--color",), ("WHEN",)),
        Flag(("-v",)),
        Flag(("--old",)),
    ]


def test_a_man_page_gives_flags_and_examples():
    text = docs.from_roff(
        '.TH T 1\n.TP\n.BR \\-n ", " \\-\\-lines " " NUM\ncount\n.nf\necho \\(aqa b\\(aq | tool \\-n 1\n.fi\n'
    )
    assert flags.parse([text])[0] == Flag(("-n", "--lines"), ("NUM",))
    assert list(examples.in_document(text, "tool", NOWHERE)) == [Invocation(("-n", "1"), b"a b\n")]


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        ("$ A=1 ./tool 'x | y' > out # note", [Invocation(("x | y",), env={"A": "1"})]),
        ("printf 'a\\nb' | tool - | wc", [Invocation(("-",), b"a\nb")]),
        ("tool <<END\n    one\n    END", [Invocation((), b"one\n")]),
        ("rm -rf tool; pip install tool", []),
        ("tool [options] <file>", []),
    ],
)
def test_command_lines_in_restructured_text(block, expected):
    assert (
        list({each.id: each for each in examples.in_document(f"Use::\n\n    {block}\n\nend", "tool", NOWHERE)}.values())
        == expected
    )


@pytest.mark.parametrize(
    "args", [("https://example.test/a",), ("-c", "rm -rf x"), ("/etc/passwd",), ("--exec", "pip install x")]
)
def test_network_destructive_and_machine_arguments_are_refused(args):
    assert Rules({}, {}, (), ()).refusal("tool", Invocation(args))


def test_named_characters_of_a_man_page():
    assert docs.from_roff(r"a\[at]b \(dq\[rs]\e\-\[unknown]") == 'a@b "\\\\-'


def test_a_flags_value_and_choices_come_from_wherever_the_docs_give_them():
    page = ".It Fl t Ar mode\nMay be\n.Ar html\nor\n.Cm tree .\n.It Fl X Ar key\nother\n.It Fl t Ns Ar odt\n.BI \\-f \\ font\n"
    listed = flags.parse(["usage: tool [ -d folder ]\n-d\n", text := docs.from_roff(page)])
    assert {flag.names[0]: flag.values for flag in listed} == {
        "-d": ("folder",),
        "-t": ("mode",),
        "-X": ("key",),
        "-f": ("font",),
    }
    assert flags.described(listed[1], text) == ["mode", "May", "be", "html", "or", "tree", "odt"]


def test_a_page_gives_its_code():
    text = docs.from_html("<p>Use\n   <CODE>-n</CODE>:<pre class=x>\nif a &lt; <b>b</b>\n  end</pre>")
    assert (docs.spans(text), list(docs.blocks(text))) == (["-n"], ["if a < b\n  end"])


def test_rules_split_text_and_structured_files(tmp_path):
    (tmp_path / "t.txt").write_bytes(b"\xef\xbb\xbfa>1\r\nb>2\r\n")
    (tmp_path / "m.yml").write_text("sections:\n- examples:\n  - {program: 1.50, input: x}\n")
    rules = [
        rule(files="*.txt", pattern=r"^(?P<a>\w)>(?P<b>.*)", args=("{a}",), stdin="{b}"),
        rule(files="*.yml", args=("{program}",)),
    ]
    assert [each for _, each in splitting.split(tmp_path, rules)] == [
        Invocation(("a",), b"1"),
        Invocation(("b",), b"2"),
        Invocation(("1.50",)),
    ]
    with pytest.raises(InputError, match="finds no input"):
        list(splitting.split(tmp_path, [rule(files="*.none", stdin="{content}")]))


@given(TEXTS)
def test_parsers_of_text_take_anything(text):
    for document in (text, docs.from_roff(text), docs.from_html(text)):
        assert all(name.startswith("-") for flag in flags.parse([document]) for name in flag.names)
        assert all(command in document for command in flags.subcommands(document))
        assert all(each.id for each in examples.in_document(document, "tool", NOWHERE))
    assert all(isinstance(each, bytes) for name in ("a.c", "a.py") for each in vocabulary.literals(text.encode(), name))


@given(st.binary(max_size=200))
def test_parsers_of_coverage_data_take_anything(data):
    reader = gcov_arcs.Reader({"a.gcno": b"oncg*22B" + bytes(16) + data}, lambda name: True)
    found = (
        reader.features({"a.gcda": data}),
        go.features({"covcounters": bytes(8) + data}),
        rust.features({"a": data}),
        java.features(data),
    )
    assert all(isinstance(feature, int) for features in found for feature in features)


KEYS = st.sampled_from(
    ["type", "usage", "args", "stdin", "cases", "stats", "part", "info", "input_tokens", "modelUsage"]
)
JSON = st.recursive(
    st.sampled_from([None, -1, 2, "result", "turn.completed"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)


@given(JSON)
def test_agent_logs_and_model_answers_may_hold_anything(value):
    import json

    events = list(agents.events_in(json.dumps(value).encode() + b"\n\xff{", "stdout"))
    assert all((agents.usage_of(adapter, events).input_tokens or 0) >= 0 for adapter in agents.ADAPTERS.values())
    assert all(each.id for each in proposals.parse(json.dumps(value)))


@given(st.lists(TEXTS, max_size=3), st.binary(max_size=30), st.integers(0, 10**6))
def test_every_change_gives_an_input_that_can_be_stored(args, stdin, seed):
    words = vocabulary.Vocabulary((), (), (), (Flag(("-a", "--all"), ("FILE",)), Flag(("-x",))), (), (), ())
    mutator, given = Mutator(words, Random(seed)), Invocation(tuple(args), stdin)
    mutator.learn(given)
    for _, change in mutator.changes.values():
        assert len(change(change(given)).id) == 16
