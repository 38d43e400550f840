import json

import gate


def test_accuracy_is_no_worse_than_the_baseline():
    errors, baseline = gate.mean_errors(), json.loads(gate.BASELINE.read_text())
    assert errors.keys() == baseline.keys()
    assert not gate.worsened(errors, baseline), "if this is meant, run: python accuracy/remake.py gate"


def test_only_an_error_past_the_margin_fails():
    baseline = {"better": 5.0, "within": 5.0, "worse": 5.0}
    errors = {"better": 1.0, "within": 5.4, "worse": 5.6}
    assert gate.worsened(errors, baseline) == ["worse: 5.6 against 5.0"]
