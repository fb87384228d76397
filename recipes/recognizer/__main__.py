"""Make the encoder that the package ships. Run it again, and it goes on where it stopped."""

import argparse
from pathlib import Path

from transformers import WhisperModel

from hf_phoneslu.recognizers.builtin.whisper_files import ENCODER_ID, ENCODER_REVISION

from .export import install, student_graph
from .gather import gather
from .teacher import teach
from .train import STEPS, train


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m recipes.recognizer", description=__doc__)
    parser.add_argument("work", type=Path, help="the folder for the recipe's files")
    parser.add_argument(
        "english", type=Path, help="speechocean762's train split, with metadata.csv"
    )
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--workers", type=int, default=1, help="processes that make examples")
    args = parser.parse_args()
    gather(args.work, args.english)
    teach(args.work)
    whisper = WhisperModel.from_pretrained(ENCODER_ID, revision=ENCODER_REVISION).encoder
    print(install(student_graph(train(args.work, whisper, args.steps, args.workers))))


if __name__ == "__main__":
    main()
