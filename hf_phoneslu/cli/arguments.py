"""The commands' names and flags."""

import argparse
from collections.abc import Callable, Sequence
from typing import Any

from .. import __version__


def _whole_number(low: int, high: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not text.isdecimal() or not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"must be a whole number from {low} to {high}")
        return int(text)

    return number


_ARGUMENTS: dict[str, dict[str, Any]] = {
    "model": {"metavar": "MODEL", "help": "a model's folder or hub id"},
    "data": {
        "metavar": "DATA",
        "help": "folders of clips named by label, a table, a saved dataset or a hub id",
    },
    "audio": {"metavar": "AUDIO", "nargs": "+", "help": "files, or folders of them"},
    "-o --output": {"metavar": "DIR", "required": True, "help": "the folder to write"},
    "--recognizer": {"metavar": "R", "help": "what turns audio into phones (default: builtin)"},
    "--speaker-pattern": {
        "metavar": "REGEX",
        "help": "finds the speaker in a file's name, such as '^([^_]+)_'",
    },
    "--seed": {"type": _whole_number(0, 2**32 - 1), "default": 0, "metavar": "N"},
    "--steps": {
        "type": _whole_number(1, 10**9),
        "metavar": "N",
        "help": "training steps (default: chosen from the number of rows)",
    },
    "--split": {"help": "train, validation or test (default: test, or the only split)"},
    "--json": {"action": "store_true", "help": "print one JSON object per line"},
}


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="phoneslu", description="Spoken commands in any language, from a few recordings."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, *arguments: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary)
        for argument in arguments:
            added.add_argument(*argument.split(), **_ARGUMENTS[argument])
        return added

    demo = command("demo", "train and try a model on shipped synthetic Mandarin clips")
    demo.add_argument("-o", "--output", metavar="DIR", help="keep the model in this folder")
    command("transcribe", "print the phones in recordings", "audio", "--recognizer", "--json")
    reading = "data", "-o --output", "--recognizer", "--speaker-pattern"
    command("dataset", "transcribe recordings into a Parquet dataset", *reading)
    command(
        "train", "train a model on labelled recordings or phones", *reading, "--seed", "--steps"
    )
    command("evaluate", "score a model on labelled data", "model", "data", "--split", "--json")
    predict = command("predict", "print the intent of each recording", "model", "--json")
    predict.add_argument("audio", metavar="AUDIO", nargs="*", help=_ARGUMENTS["audio"]["help"])
    predict.add_argument("--phones", metavar='"t a o"', help="space-separated phones, not audio")

    # argparse ends a list of files at the first flag, and users write flags anywhere.
    args, rest = parser.parse_known_args(argv)
    if rest and ("audio" not in args or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        args.audio = [*args.audio, *rest]
    if args.command == "predict" and bool(args.audio) == (args.phones is not None):
        predict.error("give either AUDIO or --phones")
    return args
