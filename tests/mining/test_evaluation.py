import json
import sys

import pytest

from benchgraph.errors import InputError
from benchgraph.mining import domaineval, evaluation
from benchgraph.mining.domaineval import Subject


def evaluated(mined, out, source, k=1):
    evaluation.evaluate(mined.evaluator.root, source, evaluation.Asking(None, None, k), k, out)
    return json.loads((out / "summary.json").read_text())


@pytest.mark.parametrize(("source", "score"), [("std", 1), ("empty", 0)])
def test_the_reference_scores_all_and_an_empty_body_nothing(mined, tmp_path, source, score):
    summary = evaluated(mined, tmp_path, source)
    assert summary["overall"]["pass_at_k"] == summary["by_domain"]["Basic"]["pass_at_k"] == score
    assert not {"SyntaxError", "NoFunction"} & summary["errors"].keys()
    assert (tmp_path / f"executeresult/domaineval_1/{source}/pass_1/Basic/shop.jsonl").read_text().count("\n") == 10


def test_completions_from_a_file(mined, tmp_path):
    total = next(
        s
        for s in domaineval.read_lines(mined.root / "artifacts/shop/functions.jsonl", Subject)
        if s.method_name == "total"
    )
    responses = (total.method_code, total.filled("return 0"), total.filled("while True: pass"), None)
    rows = [
        {"full_method_name": "total", "method_code_mask": total.method_code_mask, "response": r, "model_name": "m"}
        for r in responses
    ]
    rows[0] |= {"full_method_name": "total ", "model_name": " m"}
    file = tmp_path / "shop.jsonl"
    file.write_bytes(b"\xef\xbb\xbf" + "\r\n\r\n".join(map(json.dumps, rows)).encode())
    summary = evaluated(mined, tmp_path / "out", file, k=2)
    assert summary["overall"]["pass_at_k"] == pytest.approx(0.5 / 10)
    assert (summary["errors"], summary["timeouts"], summary["unanswered"]) == (
        {"AssertionError": 1, "NoFunction": 1},
        1,
        9,
    )
    with pytest.raises(InputError, match="fewer than 5"):
        evaluated(mined, tmp_path / "out", file, k=5)
    file.write_text(json.dumps(rows[0]) + "\n{broken\n")
    with pytest.raises(InputError, match=r"shop\.jsonl:2:"):
        evaluated(mined, tmp_path / "out", file)


def test_completions_from_a_model(mined, workspace):
    workspace.copy_of(mined).write("model.py", "print('```python\\ndef total(n):\\n    return sum(map(abs, n))\\n```')")
    workspace.edit(
        "dataset/shop/mining.yml", "functions: {}", f"functions: {{}}\nmodel_command: [{sys.executable}, -S, model.py]"
    )
    workspace.run("evaluate:shop")
    assert workspace.json("artifacts/shop/evaluation/summary.json")["overall"]["pass_at_k"] == pytest.approx(0.1)
