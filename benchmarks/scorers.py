"""Test accuracy of each scorer alone, and of the others without it, with the weights as trained."""

from statistics import fmean

import numpy as np

from hf_phoneslu import IntentModel
from hf_phoneslu.scoring.ensemble import (
    NETWORK,
    RIDGE,
    SEARCH,
    TEMPLATES,
    ClassifierOutput,
    classify,
)
from hf_phoneslu.transcript import Transcript

from .conditions import in_conditions
from .sets import SETS, folders, print_header, print_row, trained

CONDITIONS = "clean", "kitchen", "babble"
TITLES = {NETWORK: "RoBERTa", RIDGE: "ridge probe", TEMPLATES: "templates", SEARCH: "search"}
CHOICES = {
    "All": {*TITLES},
    **{f"Only {title}": {name} for name, title in TITLES.items()},
    **{f"No {title}": {*TITLES} - {name} for name, title in TITLES.items()},
}


def accuracy(
    model: IntentModel, outputs: list[ClassifierOutput], labels: list[str], used: set[str]
) -> float | str:
    if used.isdisjoint(model.scorers):
        return "–"
    weights = {name: x * (name in used) for name, x in model.settings.scorer_weights.items()}
    best = (model.settings.labels[np.argmax(output.logits(weights))] for output in outputs)
    return fmean(ours == label for ours, label in zip(best, labels, strict=True))


def main() -> None:
    data, work = folders(__doc__)
    print_header("Test clips", *CHOICES, "RoBERTa on phone strings")
    for name in SETS:
        model = IntentModel.from_pretrained(trained(work, name, data / name))
        for condition in CONDITIONS:
            files = sorted((in_conditions(data, name, work) / condition).glob("*/*"))
            labels = [file.parent.name for file in files]
            heard = [
                x for x in model.require_recognizer().transcribe(files) if isinstance(x, Transcript)
            ]
            whole = [classify(model.scorers, x) for x in heard]
            plain = [classify(model.scorers, Transcript.from_phones(x.phones)) for x in heard]
            cells = [accuracy(model, whole, labels, used) for used in CHOICES.values()]
            print_row(f"`{name}`, {condition}", *cells, accuracy(model, plain, labels, {NETWORK}))


if __name__ == "__main__":
    main()
