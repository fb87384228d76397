"""The commands' names and flags."""

import argparse
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import fields
from typing import Any

from .. import __version__
from ..paper.systems import SYSTEMS, TEXT_MODEL


def _whole_number(low: int, high: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not text.isdecimal() or not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"must be a whole number from {low} to {high}")
        return int(text)

    return number


def _probability(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError("must be a number from 0 to 1")


_SEED = _whole_number(0, 2**32 - 1)
_COUNT = _whole_number(1, 10**9)

_ARGUMENTS: dict[str, dict[str, Any]] = {
    "model": {"metavar": "MODEL", "help": "a model's folder or hub id"},
    "data": {
        "metavar": "DATA",
        "help": "folders of clips named by label, a table, a saved dataset or a hub id",
    },
    "audio": {"metavar": "AUDIO", "nargs": "+", "help": "files, folders of them, or - for a pipe"},
    "-o/--output": {
        "metavar": "DIR",
        "required": True,
        "help": "the folder to write",
    },
    "--recognizer": {
        "metavar": "R",
        "help": "what turns audio into phones: builtin (the default), allosaurus, "
        "or the hub id or folder of a CTC model",
    },
    "--lang": {"metavar": "CODE", "help": "hold Allosaurus to one language's phones, such as cmn"},
    "--source": {
        "metavar": "PATH",
        "help": "a copy of the raw corpus or of the paper's released transcripts "
        "(default: download the transcripts)",
    },
    "--balance": {
        "choices": ["down", "up"],
        "help": "for catslu: give each intent the training rows of the rarest, or the commonest",
    },
    "--arch": {"choices": ["roberta", "cnn-lstm"], "help": "default: roberta"},
    "--preset": {
        "choices": ["small", "medium", "paper"],
        "help": "RoBERTa's size (default: chosen from the data)",
    },
    "--text-column": {
        "metavar": "NAME",
        "help": "learn from the training rows' written text too; prediction never needs it",
    },
    "--from": {"dest": "start_from", "metavar": "MODEL", "help": "a saved model to start from"},
    "--epochs": {"type": _COUNT, "metavar": "N", "help": "default: chosen from the model"},
    "--systems": {"nargs": "+", "choices": list(SYSTEMS), "help": "default: all"},
    "--seeds": {"nargs": "+", "type": _SEED, "default": [0], "metavar": "N"},
    "--quick": {"action": "store_true", "help": "small models and few epochs, in a few minutes"},
    "--patience": {
        "type": _COUNT,
        "metavar": "N",
        "help": "stop a system after N epochs with no better validation accuracy",
    },
    "--text-model": {"metavar": "MODEL", "help": f"default: {TEXT_MODEL}"},
    "--speaker-pattern": {
        "metavar": "REGEX",
        "help": "finds the speaker in a file's name, such as '^([^_]+)_'",
    },
    "--label-pattern": {
        "metavar": "REGEX",
        "help": "finds the label in a clip's path within DATA, such as '([^/_]+)_[^/]*$'",
    },
    "--seed": {"type": _SEED, "default": 0, "metavar": "N"},
    "--steps": {
        "type": _COUNT,
        "metavar": "N",
        "help": "training steps (default: chosen from the number of rows)",
    },
    "folder": {
        "metavar": "DIR",
        "help": "the output of train, pretrain, dataset, export or reproduce",
    },
    "repo_id": {"metavar": "REPO_ID", "help": "such as me/my-commands"},
    "--public": {"action": "store_true", "help": "make a public repo, or push to one"},
    "--with-evidence": {
        "action": "store_true",
        "help": "keep a dataset's acoustic evidence, which can reveal a voice",
    },
    "--tokenizer-only": {"action": "store_true", "help": "push only a model's tokenizer"},
    "--dry-run": {"action": "store_true", "help": "list the files, and push nothing"},
    "--split": {"help": "train, validation or test (default: test, or the only split)"},
    "--threshold": {
        "type": _probability,
        "metavar": "P",
        "help": "the least score that is understood (default: the one that training set)",
    },
    "--report": {"metavar": "FILE.html", "help": "write a page that shows where and why it fails"},
    "--with-audio": {"action": "store_true", "help": "put the worst clips' audio in the report"},
    "--port": {"type": _whole_number(0, 65535), "default": 7860, "help": "default: 7860"},
    "--space": {"action": "store_true", "help": "push a model with its page, as a Space"},
    "--sentences": {"metavar": "FILE.yaml", "help": "typed sentences, which the recordings adapt"},
    "--raw-rate": {
        "type": _whole_number(1000, 768_000),
        "metavar": "HZ",
        "help": "the source is 16-bit mono with no header, at this rate",
    },
    "--wake": {"metavar": "LABEL", "help": "other commands count only just after this one"},
    "--uri": {
        "default": "tcp://127.0.0.1:10300",
        "help": "where to listen (default: %(default)s); the protocol has no authentication",
    },
    "--language": {
        "metavar": "CODE",
        "help": "the one language to offer Home Assistant (default: all that it knows)",
    },
    "--recordings": {"metavar": "DIR", "help": "teach on the page, and keep the takes here"},
    "--json": {"action": "store_true", "help": "print one JSON object per line"},
}


_TRAINING = "pretrain", "train"


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _parser()
    args, rest = parser.parse_known_args(argv)
    if rest and args.command in _TRAINING:
        return _with_training_arguments(argv)
    if args.command == "listen":
        if len(rest) == 1 and args.source is None and not re.match("-.", rest[0]):
            args.source = rest.pop()
        if args.raw_rate and args.source is None:
            parser.error("--raw-rate needs a SOURCE: a file, or - for a pipe")
    # argparse ends a list of files at the first flag, and users write flags anywhere.
    if rest and ("audio" not in args or any(re.match("-.", word) for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        args.audio = [*args.audio, *rest]
    if args.command == "predict" and bool(args.audio) == (args.phones is not None):
        parser.error("predict takes either AUDIO or --phones")
    return args


def _with_training_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    """Parse again, with the flags of `TrainingArguments`, which take seconds to import."""
    from transformers import HfArgumentParser, TrainingArguments

    names = [f.name for f in fields(TrainingArguments) if f.init and f.name != "seed"]
    unset = object()

    def theirs() -> list[argparse.ArgumentParser]:
        """One for each command, as our `--seed` replaces theirs in place."""
        parser = HfArgumentParser(TrainingArguments, add_help=False)
        parser.set_defaults(**dict.fromkeys(names, unset))
        return [parser]

    args = _parser(theirs).parse_args(argv)
    given = {name: vars(args).pop(name) for name in names}
    args.training_args = {name: value for name, value in given.items() if value is not unset}
    return args


def _parser(
    training: Callable[[], list[argparse.ArgumentParser]] = list,
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="phoneslu", description="Spoken commands in any language, from a few recordings."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, arguments: str = "") -> argparse.ArgumentParser:
        trains = name in _TRAINING
        added = commands.add_parser(
            name,
            help=summary,
            description=summary,
            epilog="Any field of TrainingArguments is a flag too: --learning_rate 1e-3" * trains,
            parents=training() if trains else [],
            conflict_handler="resolve",
            allow_abbrev=not trains,
        )
        for argument in arguments.split():
            added.add_argument(*argument.split("/"), **_ARGUMENTS[argument])
        return added

    demo = command("demo", "train and try a model on shipped synthetic Mandarin clips")
    demo.add_argument("-o", "--output", metavar="DIR", help="keep the model here")
    command("transcribe", "print the phones in recordings", "audio --recognizer --lang --json")
    patterns = "--label-pattern --speaker-pattern"
    reading = "data -o/--output --recognizer --lang"
    command(
        "dataset",
        "transcribe recordings, or catslu, thchs30 or smart-lights, into a Parquet dataset",
        f"{reading} {patterns} --source --balance",
    )
    command(
        "check",
        "name the clips to listen to: mislabelled, silent, clipped or copies",
        "data --recognizer --lang --label-pattern --json",
    )
    command(
        "pretrain",
        "train a language model of phones, with no labels",
        f"{reading} --arch --preset --seed --epochs --steps",
    )
    command(
        "train",
        "train a model on labelled recordings or phones, or on a .yaml file of sentences",
        f"{reading} {patterns} --sentences --arch --preset --from --text-column --seed --steps",
    )
    command(
        "evaluate",
        "score a model on labelled data, or on one long recording",
        f"model data --split --threshold {patterns} --json --report --with-audio",
    )
    command(
        "reproduce",
        "run the paper's systems, and write its tables and figures",
        "-o/--output --source --recognizer --systems --seeds --quick --patience --text-model",
    )
    command(
        "push",
        "publish a model, a dataset or a reproduction on the Hugging Face Hub",
        "folder repo_id --public --with-evidence --tokenizer-only --space --dry-run",
    )
    command("export", "write a model that runs on a few small packages", "model -o/--output")
    command(
        "app",
        "serve a microphone page and an HTTP API, on this machine only",
        "model --recordings --port --threshold",
    )
    command(
        "serve",
        "serve Home Assistant over Wyoming: speech to text, and wake words",
        "model --uri --language --wake --threshold",
    )
    listen = command(
        "listen",
        "print each command that is said, as soon as it has ended",
        "model --raw-rate --wake --threshold --json",
    )
    listen.add_argument(
        "source",
        metavar="SOURCE",
        nargs="?",
        help="a file, or - for a pipe (default: the microphone)",
    )
    predict = command("predict", "print the intent of each recording", "model --threshold --json")
    predict.add_argument("audio", metavar="AUDIO", nargs="*", help=_ARGUMENTS["audio"]["help"])
    predict.add_argument("--phones", metavar='"t a o"', help="space-separated phones, not audio")
    return parser
