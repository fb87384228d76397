"""One function per command: call the library, and print."""

import logging
import tempfile
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

import hf_phoneslu

from ..audio.files import clips_under
from ..errors import ClipError, MissingExtra
from ..recognizers.base import MAX_RECORDING_SECONDS
from . import output

logger = logging.getLogger(__name__)


def demo(args: Namespace) -> None:
    from ..demo import CLIPS, SENTENCES, TYPED_EXAMPLES, examples

    with tempfile.TemporaryDirectory() as scratch:
        model = hf_phoneslu.train(CLIPS, args.output or Path(scratch, "model"))
        print("On synthetic voices and sentences that training did not hear:\n")
        output.scores(hf_phoneslu.evaluate(model, CLIPS))
        for clip, text in examples():
            print(f"\n{text}\n  {output.answer(model.predict(clip), separator='  ')}")
        try:
            typed = hf_phoneslu.train(SENTENCES, Path(scratch, "typed"))
        except MissingExtra as error:
            logger.info("\nThe typed example is left out: %s", error)
            return
        print(f"\nFrom the typed sentences of {SENTENCES.name}, with no recording:\n")
        for answer in typed.predict(TYPED_EXAMPLES):
            print(f"{answer.text}\n  {output.answer(answer, separator='  ')}")


def transcribe(args: Namespace) -> None:
    recognizer = hf_phoneslu.load_recognizer(args.recognizer, lang=args.lang)
    files = _audio_files(args.audio)
    transcripts = recognizer.transcribe(files, max_seconds=MAX_RECORDING_SECONDS)
    for file, heard in zip(files, transcripts, strict=True):
        if isinstance(heard, ClipError):
            output.failure(file, heard.cause, args.json)
        elif args.json:
            segments = [asdict(segment) for segment in heard.segments]
            output.json_line({"file": file, "phones": heard.phones, "segments": segments})
        else:
            print(file, heard.phones, sep="\t")


def dataset(args: Namespace) -> None:
    splits = hf_phoneslu.build_dataset(**_options(args))
    counts = ", ".join(f"{split} {len(rows)}" for split, rows in splits.items())
    print(f"Saved {args.output}: {counts}")


def check(args: Namespace) -> None:
    problems = hf_phoneslu.check(**_options(args))
    for problem in problems:
        if args.json:
            output.json_line(asdict(problem))
        else:
            print(problem.file, problem.problem, sep="\t")
    logger.info("%d clips need a listen", len(problems))


def pretrain(args: Namespace) -> None:
    result = hf_phoneslu.pretrain(**_options(args))
    print(f"Saved {args.output}: {result.utterances} utterances, loss {result.loss:.3f}")


def train(args: Namespace) -> None:
    model = hf_phoneslu.train(**_options(args))
    print(f"Saved {args.output}: {len(model.intents)} intent" + "s" * (len(model.intents) > 1))
    if scores := model.validation:
        measured = "{accuracy:.3f} (95% interval {interval[0]:.3f} to {interval[1]:.3f})"
        print("Validation accuracy:", measured.format(**scores), "on", scores["n"], scores["rows"])
    print(f"A score under {model.threshold:.3f} is not understood")


def reproduce(args: Namespace) -> None:
    hf_phoneslu.reproduce(**_options(args))
    print(Path(args.output, "tables.md").expanduser().read_text(encoding="utf-8"))
    print(f"Saved {args.output}: tables.md, results.json, four figures and the models")


def push(args: Namespace) -> None:
    for upload in hf_phoneslu.push_to_hub(**_options(args)):
        print("Would push to" if args.dry_run else "Pushed to", upload.url)
        for name, size in upload.files.items():
            print(f"{size:>13,}  {name}")


def export(args: Namespace) -> None:
    hf_phoneslu.export(**_options(args))
    print(f"Saved {args.output}")


def evaluate(args: Namespace) -> None:
    scores = hf_phoneslu.evaluate(**_options(args))
    (output.json_line if args.json else output.scores)(scores)


def predict(args: Namespace) -> None:
    model = hf_phoneslu.IntentModel.from_pretrained(args.model, threshold=args.threshold)
    if args.phones is not None:
        output.prediction(None, model.predict_phones(args.phones), args.json)
        return
    files = _audio_files(args.audio)
    for file, prediction in zip(files, model.predict_stream(files), strict=True):
        output.prediction(file, prediction, args.json)


def listen(args: Namespace) -> None:
    from ..audio.streams import raw_chunks

    model = hf_phoneslu.IntentModel.from_pretrained(args.model, threshold=args.threshold)
    source = raw_chunks(args.source) if args.raw_rate else args.source
    for command in model.listen(source, args.raw_rate, wake=args.wake):
        output.command(command, args.json)


def app(args: Namespace) -> None:
    from ..app.server import serve

    if args.recordings:
        from ..app.teaching import Teacher

        serve(Teacher(Path(args.model), Path(args.recordings), args.threshold), args.port)
    else:
        model = hf_phoneslu.IntentModel.from_pretrained(args.model, threshold=args.threshold)
        serve(model, args.port)


def serve(args: Namespace) -> None:
    from ..serving.server import serve

    model = hf_phoneslu.IntentModel.from_pretrained(args.model, threshold=args.threshold)
    serve(model, Path(args.model).resolve().name, args.uri, args.language, args.wake)


def _options(args: Namespace) -> dict[str, Any]:
    """A command's flags are named as its function's parameters."""
    given = {name: value for name, value in vars(args).items() if name not in ("command", "json")}
    return {"output_dir" if name == "output" else name: value for name, value in given.items()}


def _audio_files(names: list[str]) -> list[str]:
    files = []
    for name in names:
        found = list(map(str, clips_under(Path(name)))) if name and Path(name).is_dir() else [name]
        if not found:
            logger.error("%s: holds no audio files", name)
        files += found
    return files
