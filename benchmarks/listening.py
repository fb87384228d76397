"""`listen` on long streams: commands found, false ones, delay and cost, beside two peers."""

import json
import resource
import time
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

from hf_phoneslu import IntentModel
from hf_phoneslu.audio.decoding import SAMPLE_RATE, Samples
from hf_phoneslu.inference.listening import Listener

from . import spotting_peers, streams
from .sets import Rows, clips, draw, folders, print_header, print_row, trained
from .streams import BEDS, Said

SETS = "mandarin-words", "arabic-commands", "twi-words", "coffee-orders", "wake-words"
SHOTS = 5
_WHOLE = "twi-words", "coffee-orders"  # these train on their whole train split
_CHUNK = 640  # samples, as from a microphone
_FLAT_HOURS = 10


def enrolled(data: Path, name: str) -> Rows:
    rows = clips(data / name, "train")
    return rows if name in _WHOLE else draw(rows, 0, SHOTS)


def model_of(data: Path, work: Path, name: str) -> IntentModel:
    if name in _WHOLE:
        return IntentModel.from_pretrained(trained(work, name, data / name))
    return IntentModel.from_pretrained(trained(work, f"{name}-{SHOTS}-clips", enrolled(data, name)))


def heard(model: IntentModel, sound: Samples) -> list[tuple[float, Said]]:
    """Each command, with the time in the stream when it was reported."""
    listener, found = Listener(model), []
    for first in range(0, len(sound), _CHUNK):
        commands = listener.push(sound[first : first + _CHUNK])
        found += [
            ((first + _CHUNK) / SAMPLE_RATE, Said(x.start, x.end, x.intent)) for x in commands
        ]
    return found


def kept(path: Path, measure: Callable[[], Any]) -> Any:
    if not path.exists():
        path.write_text(json.dumps(measure()))
    return json.loads(path.read_bytes())


def measure(data: Path, work: Path, name: str, talk: Samples) -> None:
    stream = cache(lambda bed: streams.stream(data, clips(data / name, "test"), bed))
    hours = len(talk) / SAMPLE_RATE / 3600

    def ours() -> dict[str, Any]:
        model = model_of(data, work, name)
        events = {bed: heard(model, stream(bed)[0]) for bed in BEDS}
        found = [streams.found(stream(bed)[1], (x for _, x in events[bed])) for bed in BEDS]
        delays = [
            now - said.end + streams.MARGIN_SECONDS
            for said in stream("quiet")[1]
            for now, x in events["quiet"]
            if x.start < said.end and x.end > said.start
        ]
        return {"found": found, "false": len(heard(model, talk)), "delay": np.median(delays)}

    result = kept(work / f"listening-{name}.json", ours)
    print_row(
        f"`{name}`", *result["found"], f"{result['false'] / hours:.1f}", f"{result['delay']:.2f} s"
    )

    def theirs(spot: spotting_peers.Spot) -> list[float]:
        """With a threshold for each label, which allows it as many false ones as phoneslu has."""
        false = defaultdict[str, list[float]](list)
        for score, event in spot(talk):
            false[event.label].append(score)
        least = {k: sorted(x, reverse=True)[result["false"] :][:1] for k, x in false.items()}
        shares = []
        for sound, said in map(stream, BEDS):
            events = (x for score, x in spot(sound) if [score] > least.get(x.label, []))
            shares.append(streams.found(said, events))
        return shares

    rows = enrolled(data, name)
    peers = {}
    if name != "coffee-orders":
        peers["`local-wake`"] = lambda: theirs(spotting_peers.local_wake(rows, talk))
    if name == "wake-words":
        peers["PocketSphinx"] = lambda: theirs(
            spotting_peers.pocketsphinx(sorted({x for _, x in rows}))
        )
    for title, peer in peers.items():
        print_row(title, *kept(work / f"listening-{name}-{title.strip('`')}.json", peer), "", "")


def cost(model: IntentModel, sound: Samples) -> float:
    start = time.process_time()
    heard(model, sound)
    return (time.process_time() - start) / (len(sound) / SAMPLE_RATE)


def main() -> None:
    data, work = folders(__doc__)
    talk = streams.talk(data)
    print(f"{len(talk) / SAMPLE_RATE / 3600:.2f} hours of talk")
    print_header("Found", *map(str.capitalize, BEDS), "False per hour", "Median delay")
    for name in SETS:
        measure(data, work, name, talk)

    model, minutes = model_of(data, work, "arabic-commands"), talk[: 300 * SAMPLE_RATE]
    hiss = np.random.default_rng(0).normal(0, 1e-3, len(minutes)).astype(np.float32)
    print(f"\nOf a core: {cost(model, minutes):.1%} in talk, {cost(model, hiss):.1%} in silence")
    pieces, listener, sizes = cycle([minutes[: 60 * SAMPLE_RATE], hiss]), Listener(model), []
    for _ in range(_FLAT_HOURS):
        for piece in islice(pieces, 20):
            listener.push(piece)
        resident = int(Path("/proc/self/statm").read_text().split()[1])
        sizes.append(resident * resource.getpagesize() / 1e6)
    print(
        f"From the first hour to hour {_FLAT_HOURS}, memory grew by {sizes[-1] - sizes[0]:.1f} MB"
    )


if __name__ == "__main__":
    main()
