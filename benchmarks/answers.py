"""Prints, as JSON, how models do on each folder of `in_conditions`. Any release can run it."""

import json
import sys
from pathlib import Path
from statistics import fmean

from hf_phoneslu import IntentModel


def main() -> None:
    models, results = list(map(IntentModel.from_pretrained, sys.argv[2:])), {}
    for condition in sorted(Path(sys.argv[1]).iterdir()):
        files = sorted(condition.glob("*/*"))
        heard = list(models[0].require_recognizer().transcribe(files))
        pairs = [
            (answer, file.parent.name)
            for model in models
            for answer, file in zip(model.predict_transcripts(heard), files, strict=True)
        ]
        results[condition.name] = {
            "accuracy": fmean(bool(answer.phones) and answer.best == x for answer, x in pairs),
            "found": fmean(answer.intent == label for answer, label in pairs),
        }
    print(json.dumps(results))


if __name__ == "__main__":
    main()
