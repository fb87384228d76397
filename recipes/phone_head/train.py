"""Step 3: train the head with CTC on the stored frames, and write it under its content hash."""

import argparse
import random
import shutil
from collections.abc import Iterator
from pathlib import Path

import torch
from safetensors import safe_open
from torch.nn.functional import ctc_loss
from torch.nn.utils.rnn import pad_sequence

from hf_phoneslu._support.batching import length_batches
from hf_phoneslu.artifacts.folders import sha256
from hf_phoneslu.recognizers.builtin.head import HeadConfig, PhoneHead
from hf_phoneslu.recognizers.builtin.recognizer import HEAD_FILE, PACKAGE_FOLDER

from .encode import LAYER_GROUPS
from .inventory import PHONES

Clip = tuple[torch.Tensor, torch.Tensor]  # its frames, and its phones as CTC targets

CONFIG = HeadConfig(PHONES, LAYER_GROUPS, inputs=1024, width=192, blocks=3, kernel=5)
EPOCHS = 4
BATCH_FRAMES = 1000
LEARNING_RATE = 3e-3
CHANNEL_DROPOUT = 0.15
SHIFT = 0.3
# On real voices the head is unsure, and would rather drop a phone than guess.
BLANK_PENALTY = 2.0


def read_clips(shard: Path) -> Iterator[Clip]:
    with safe_open(shard, "pt") as file:
        for key, phones in sorted(file.metadata().items()):
            targets = [PHONES.index(phone) + 1 for phone in phones.split()]
            yield file.get_tensor(key), torch.tensor(targets, dtype=torch.long)


def disturbed(features: torch.Tensor) -> torch.Tensor:
    """Real voices lie a little off the synthetic ones, so each clip is moved as a whole."""
    shape = (len(features), 1, features.shape[-1])
    kept = (torch.rand(shape) > CHANNEL_DROPOUT) / (1 - CHANNEL_DROPOUT)
    return torch.addcmul(torch.randn(shape) * SHIFT, features, kept)


def fit(head: PhoneHead, clips: list[Clip], epochs: int) -> Iterator[float]:
    """Train, and yield each epoch's loss."""
    sample = torch.cat([frames for frames, _ in random.sample(clips, min(len(clips), 1000))])
    head.scale, head.mean = torch.std_mean(sample.float(), dim=0)
    steps = epochs * len(list(length_batches([len(f) for f, _ in clips], BATCH_FRAMES)))
    optimizer = torch.optim.AdamW(
        head.parameters(), weight_decay=0.1, betas=(0.9, 0.98), fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer,
        LEARNING_RATE,
        steps,
        pct_start=0.1,
        anneal_strategy="linear",
        cycle_momentum=False,
    )
    for _ in range(epochs):
        random.shuffle(clips)
        batches = list(length_batches([len(frames) for frames, _ in clips], BATCH_FRAMES))
        total = 0.0
        for batch in random.sample(batches, len(batches)):
            frames, targets = zip(*(clips[i] for i in batch), strict=True)
            lengths, counts = (torch.tensor([len(x) for x in xs]) for xs in (frames, targets))
            features = head.standardize(pad_sequence(list(frames), batch_first=True).float())
            logits = head(disturbed(features), torch.arange(features.shape[1]) < lengths[:, None])
            scores = logits.log_softmax(-1).transpose(0, 1)
            loss = ctc_loss(scores, torch.cat(targets), lengths, counts, 0, "sum", True)
            loss = loss / counts.sum().clamp(min=1)
            optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(head.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            total += loss.item()
        yield total / len(batches)


def install(head: PhoneHead, work: Path) -> Path:
    """Make this the head that the package ships."""
    head.save(saved := work / "head.safetensors")
    for earlier in PACKAGE_FOLDER.glob(HEAD_FILE.format("*")):
        earlier.unlink()
    return shutil.copyfile(saved, PACKAGE_FOLDER / HEAD_FILE.format(sha256(saved)[:12]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="folder for the recipe's files")
    work = parser.parse_args().work
    shards = sorted((work / "frames").glob("*.safetensors"))
    clips = [clip for shard in shards for clip in read_clips(shard)]
    print(f"{len(clips)} clips, {sum(len(frames) for frames, _ in clips) / 50 / 3600:.1f} hours")
    random.seed(0)
    torch.manual_seed(0)
    head = PhoneHead(CONFIG)
    for epoch, loss in enumerate(fit(head, clips, EPOCHS), 1):
        print(f"epoch {epoch}: loss {loss:.3f}", flush=True)
    head.output.bias.data[0] -= BLANK_PENALTY
    print(install(head, work))


if __name__ == "__main__":
    main()
