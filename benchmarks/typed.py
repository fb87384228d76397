"""Models of typed sentences, and slots from recordings, on test clips."""

import json
import random
import re
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import wordfreq
import yaml
from hassil import Intents
from pocketsphinx import Decoder

from hf_phoneslu import IntentModel, evaluate
from hf_phoneslu.audio.decoding import SAMPLE_RATE, Samples, load_audio
from hf_phoneslu.data.tables import read_table
from hf_phoneslu.labels import SLOT_PREFIX

from . import home_assistant
from .conditions import conditions
from .processes import phoneslu
from .sets import as_typed, clips, draw, folders, print_header, print_row, table, trained
from .spotting_peers import as_pcm
from .streams import talk_files

_NAMES = 2000


def built(
    work: Path, name: str, content: Mapping[str, Any], *data: Path
) -> tuple[IntentModel, float]:
    """The model, and the seconds that the whole process took."""
    (file := work / f"{name}.yaml").write_text(json.dumps(content, ensure_ascii=False), "utf-8")
    arguments = [*data, "--sentences", file] if data else [file]
    seconds = phoneslu(work, "train", *arguments, "-o", work / "typed" / name)[1]
    return IntentModel.from_pretrained(work / "typed" / name), seconds


def right(model: IntentModel, sounds: list[Samples], slots: list[dict[str, str]]) -> float:
    return fmean(
        x.slots == y for x, y in zip(model.predict(sounds, SAMPLE_RATE), slots, strict=True)
    )


def pocketsphinx(content: Mapping[str, Any], sounds: Sequence[Samples]) -> tuple[list[str], float]:
    """Its sentences under the same grammar, and its seconds on one core."""

    def jsgf(template: str) -> str:
        def orders(found: re.Match[str]) -> str:
            a, b, c = found[1].split(";")
            return f"({a} ({b} {c}|{c} {b})|{b} ({a} {c}|{c} {a})|{c} ({a} {b}|{b} {a}))"

        return re.sub(
            r"\(([^()]*;[^()]*)\)", orders, template.replace("{", "<").replace("}", ">")
        ).lower()

    rules = content["expansion_rules"] | {
        k: "|".join(x["values"]) for k, x in content["lists"].items()
    }
    (sentence,) = content["intents"]["order"]["data"][0]["sentences"]
    grammar = f"#JSGF V1.0; grammar a; public <a> = {jsgf(sentence)};"
    decoder = Decoder(lm=None, bestpath=False, loglevel="FATAL")
    decoder.add_jsgf_string(
        "a", grammar + "".join(f" <{k}> = {jsgf(x)};" for k, x in rules.items())
    )
    decoder.activate_search("a")
    texts, start = [], time.process_time()
    for sound in sounds:
        decoder.start_utt()
        decoder.process_raw(as_pcm(sound), full_utt=True)
        decoder.end_utt()
        texts.append(found.hypstr if (found := decoder.hyp()) else "")
    return texts, time.process_time() - start


def coffee(data: Path, work: Path) -> None:
    folder = data / "coffee-orders"
    rows = [row for _, row in read_table(folder / "test" / "slots.csv")]
    sounds = [load_audio(folder / "test" / row["file_name"]) for row in rows]
    slots = [
        {k.removeprefix(SLOT_PREFIX): x for k, x in row.items() if SLOT_PREFIX in k and x}
        for row in rows
    ]
    content = yaml.safe_load((folder / "sentences.yaml").read_bytes())
    model, seconds = built(work, "coffee", content)
    print_row("Coffee orders wholly right, typed, clean", right(model, sounds, slots))
    levels = [list(map(conditions(data, x)["kitchen"], sounds)) for x in range(6, 25, 3)]
    shares = [right(model, level, slots) for level in levels]
    print_row("The same in the kitchen, mean of 6 to 24 dB", fmean(shares))
    print_row("The same at 6 dB", shares[0])
    talk = model.predict(talk_files(data))
    print_row(f"Of {len(talk)} other sentences, accepted", sum(x.intent is not None for x in talk))
    print_row("Building that model, whole process", f"{seconds:.1f} s")

    audio, start = sum(map(len, sounds)) / SAMPLE_RATE, time.process_time()
    model.predict(sounds, SAMPLE_RATE)
    ours, (texts, theirs) = time.process_time() - start, pocketsphinx(content, sounds)
    intents = Intents.from_dict(content)
    read = ([x for _, x in home_assistant.meanings(text, intents)] for text in texts)
    print_row(
        "PocketSphinx, wholly right, clean", fmean(x in y for x, y in zip(slots, read, strict=True))
    )
    print_row(
        "Seconds of audio per second and core",
        f"{audio / ours:.0f} (PocketSphinx: {audio / theirs:.0f})",
    )

    names = random.Random(0).sample(
        [x for x in wordfreq.top_n_list("en", 20_000) if x.isascii() and x.isalpha()], 2 * _NAMES
    )
    content["lists"]["drink"]["values"] += [
        f"{a} {b}" for a, b in zip(names[::2], names[1::2], strict=True)
    ]
    (large, seconds), start = built(work, "names", content), time.process_time()
    share = right(large, sounds, slots)
    speed = audio / (time.process_time() - start)
    print_row(
        f"With {_NAMES:,} more drinks",
        f"{share:.3f}; built in {seconds:.1f} s; {speed:.0f} s per second and core",
    )
    recorded = IntentModel.from_pretrained(trained(work, "orders", folder / "train" / "slots.csv"))
    print_row("From the 372 recorded orders alone, clean", right(recorded, sounds, slots))
    print_row("The same in the kitchen at 12 dB", right(recorded, levels[2], slots))


def main() -> None:
    data, work = folders(__doc__)
    print_header("Measure", "Result")
    coffee(data, work)
    sets = {"wake-words": "en", "mandarin-words": "zh"} | {
        f"home-commands/{x}": x for x in ("en", "nl", "es")
    }
    for name, language in sets.items():
        rows = clips(data / name, "train" if "/" in name else "test")
        content, test = as_typed(language, [x for _, x in rows]), table(work / "test.csv", rows)
        models = {"its labels typed": built(work, name.replace("/", "-"), content)[0]}
        if name == "mandarin-words":
            few = table(work / "few.csv", draw(clips(data / name, "train"), 0))
            models["typed, and 3 clips of each"] = built(work, "both", content, few)[0]
        for title, model in models.items():
            scores = evaluate(model, test)
            print_row(
                f"`{name}`, {title}: accuracy; found",
                "{accuracy:.3f}; {exact:.3f}".format(**scores),
            )

    content = home_assistant.sentences()
    (model, seconds), intents = built(work, "home-assistant", content), Intents.from_dict(content)
    rows = clips(data / "home-commands" / "en", "train")
    wanted = {path: x for path, text in rows if (x := list(home_assistant.meanings(text, intents)))}
    answers = zip(model.predict(list(wanted)), wanted.values(), strict=True)
    share = fmean((answer.intent, answer.slots) in meant for answer, meant in answers)
    print_row(
        f"Home Assistant's English sentences, {len(wanted)} clips",
        f"{share:.3f}; built in {seconds:.0f} s",
    )


if __name__ == "__main__":
    main()
