"""How much other speech is rejected, with the defaults and no `_none` clips."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from hf_phoneslu import IntentModel
from hf_phoneslu.audio.files import clips_under

from .sets import SHOTS, clips, few_clip_models, folders, print_header, print_row, trained

KNOWN_COMMANDS = 30


def accepted(models: Sequence[Path], paths: Sequence[str | Path]) -> float:
    answers = (
        x for model in models for x in IntentModel.from_pretrained(model).predict(list(paths))
    )
    return fmean(answer.intent is not None for answer in answers)


def main() -> None:
    data, work = folders(__doc__)
    print_header("Model", "Its test clips accepted", "Other speech rejected")
    arabic, mandarin = data / "arabic-commands", data / "mandarin-words"
    known = sorted({label for _, label in clips(arabic, "train")})[:KNOWN_COMMANDS]
    model = trained(work, "arabic-30", [row for row in clips(arabic, "train") if row[1] in known])
    own, other = (
        accepted([model], [path for path, x in clips(arabic, "test") if (x in known) == wanted])
        for wanted in (True, False)
    )
    print_row(f"The first {KNOWN_COMMANDS} Arabic commands", own, 1 - other)

    groups: list[Sequence[str | Path]] = [
        [path for path, _ in clips(mandarin, "test")],
        clips_under(data / "mandarin-read"),
        *([path for path, _ in clips(data / n, "test")] for n in ("coffee-orders", arabic.name)),
    ]
    for title, models in {
        "Mandarin words": [trained(work, mandarin.name, mandarin)],
        f"The same, {SHOTS} clips per intent": few_clip_models(work, mandarin),
    }.items():
        own, *others = (accepted(models, group) for group in groups)
        print_row(title, own, " / ".join(f"{1 - x:.3f}" for x in others))


if __name__ == "__main__":
    main()
