"""Test accuracy and commands found, clean and in noise, beside the last release."""

import json
from pathlib import Path

from .conditions import in_conditions
from .processes import ROOT, measured, release_code
from .sets import SETS, SHOTS, WORDS, few_clip_models, folders, print_header, print_row, trained

CONDITIONS = "clean", "kitchen", "babble", "reverberation", "tight, 8 kHz"


def results(data: Path, work: Path, code: Path) -> dict[str, dict[str, dict[str, float]]]:
    found = {}
    for name in (*SETS, "twi-words"):
        groups = {f"`{name}`": [trained(work, name, data / name, code)]}
        if name in WORDS:
            groups[f"`{name}`, {SHOTS} clips"] = few_clip_models(work, data / name, code)
        for title, models in groups.items():
            if not (kept := models[0].with_suffix(".json")).exists():
                script, folder = ROOT / "benchmarks" / "answers.py", in_conditions(data, name, work)
                kept.write_text(measured(work, script, folder, *models, code=code)[0])
            found[title] = json.loads(kept.read_bytes())
    return found


def main() -> None:
    data, work = folders(__doc__)
    theirs, ours = results(data, work, release_code(work)), results(data, work, ROOT)
    for measure in ("accuracy", "found"):
        print_header(f"{measure.capitalize()} (the release's)", *map(str.capitalize, CONDITIONS))
        for title in ours:
            pairs = ((ours[title][x][measure], theirs[title][x][measure]) for x in CONDITIONS)
            print_row(title, *("{:.3f} ({:.3f})".format(*pair) for pair in pairs))


if __name__ == "__main__":
    main()
