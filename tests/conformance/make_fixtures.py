"""Writes tests/models/fixtures, with which `make test` checks architectures without PyTorch."""

import json

import references
import tiny_models
from programs import ROOT

VOCABULARY = 40
TOKEN_COUNT = 150
POSITIONS = [0, 1, 70, 149]


def fixture(case):
    model = tiny_models.build(case, VOCABULARY)
    tokens = tiny_models.random_tokens(case, TOKEN_COUNT, VOCABULARY)
    logits = references.logits(model, tokens)
    return {
        "config": json.loads(model.config.to_json_string()),
        "tensors": {name: list(tensor.shape) for name, tensor in model.named_parameters()},
        "positions": POSITIONS,
        "logits": [[round(float(logit), 6) for logit in logits[row]] for row in POSITIONS],
    }


if __name__ == "__main__":
    for case in tiny_models.CASES:
        lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in fixture(case).items()]
        path = ROOT / "tests" / "models" / "fixtures" / f"{case}.json"
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
