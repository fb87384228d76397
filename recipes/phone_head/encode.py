"""Step 2: roughen each shard and store the frozen encoder's frames. A rerun skips finished ones."""

import argparse
import zlib
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from tqdm import tqdm

from hf_phoneslu._support.batching import length_batches
from hf_phoneslu.recognizers.builtin.features import log_mel, normalized, speech_span
from hf_phoneslu.recognizers.builtin.whisper import Encoder, pad_mels

from .roughen import no_speech, roughen, slowed

# The middle layers know sounds best, and the last ones words. Neighbours average well.
LAYER_GROUPS = [[2, 3], [4, 5]]


@torch.inference_mode()
def encode_shard(encoder: Encoder, source: Path, target: Path) -> None:
    rng = np.random.default_rng(zlib.crc32(target.stem.encode()))
    with np.load(source) as shard:
        clean = np.split(shard["samples"].astype(np.float32), np.cumsum(shard["lengths"])[:-1])
        phones = list(shard["phones"])
    clean = [clip[speech_span(clip)] for clip in clean]
    # The encoder's frames depend on their position, so a few clips must be long.
    for _ in range(len(clean) // 30):
        parts = [(clean.pop(), phones.pop()) for _ in range(rng.integers(3, 7))]
        clean.insert(0, np.concatenate([np.pad(c, (0, int(rng.integers(4000)))) for c, _ in parts]))
        phones.insert(0, " ".join(p for _, p in parts))
    clips = [roughen(rng, clip, clean) for clip in clean]
    for _ in range(len(clean) // 40):
        clips.append(no_speech(rng))
        phones.append("")
    mels = [slowed(rng, log_mel(normalized(clip[speech_span(clip)]))) for clip in clips]
    frames: dict[str, torch.Tensor] = {}
    for batch in length_batches([mel.shape[1] for mel in mels], 2400):
        padded, mask = pad_mels([mels[i] for i in batch])
        features = encoder(padded, mask).half()
        frames |= {str(i): features[row, mask[row]] for row, i in enumerate(batch)}
    unfinished = target.with_suffix(".part")
    save_file(frames, unfinished, metadata={str(i): p for i, p in enumerate(phones)})
    unfinished.rename(target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="folder for the recipe's files")
    work = parser.parse_args().work
    (work / "frames").mkdir(exist_ok=True)
    encoder = Encoder(LAYER_GROUPS)
    for source in tqdm(sorted((work / "speech").glob("*.npz"))):
        target = work / "frames" / f"{source.stem}.safetensors"
        if not target.exists():
            encode_shard(encoder, source, target)


if __name__ == "__main__":
    main()
