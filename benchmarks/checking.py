"""How many of the wrong labels that are planted among test clips `check` names."""

import json
import random
from pathlib import Path
from tempfile import TemporaryDirectory

from .processes import phoneslu
from .sets import SETS, clips, folders, print_header, print_row, table

CLIPS, PLANTED = 300, 10


def main() -> None:
    data, work = folders(__doc__)
    print_header("Data", "Clips", f"Named, of {PLANTED}", "Others named as mislabelled", "Seconds")
    for name in (*SETS, "twi-words"):
        rng = random.Random(0)
        # The test clips first, since the settings were chosen on the others.
        parts = (clips(data / name, split) for split in ("test", "train"))
        rows = [row for part in parts for row in rng.sample(part, len(part))][:CLIPS]
        labels = sorted({label for _, label in rows})
        wrong = {path: rng.choice([x for x in labels if x != y]) for path, y in rows[:PLANTED]}
        planted = table(work / "planted.csv", [(path, wrong.get(path, x)) for path, x in rows])
        with TemporaryDirectory() as empty_cache:
            lines, seconds, _ = phoneslu(Path(empty_cache), "check", planted, "--json")
        problems = map(json.loads, lines.splitlines())
        named = {x["file"] for x in problems if "mislabelled" in x["problem"]}
        print_row(
            f"`{name}`", len(rows), len(named & {*wrong}), len(named - {*wrong}), round(seconds)
        )


if __name__ == "__main__":
    main()
