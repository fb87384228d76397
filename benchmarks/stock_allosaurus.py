"""The stock package, with random weights in place of the published ones."""

import json
import tarfile
from argparse import Namespace
from pathlib import Path

import torch
from allosaurus.am.allosaurus_torch import AllosaurusTorchModel
from allosaurus.app import Recognizer, read_am, read_lm, read_pm


def add_weights(folder: Path) -> Path:
    """Large enough that the input still shows in the last layer, with blanks between phones."""
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(0)
        config = Namespace(**json.loads((folder / "am_config.json").read_text()))
        model = AllosaurusTorchModel(config)
        for name, weight in model.named_parameters():
            if "bias" in name:
                weight.zero_()
            elif "weight_hh" not in name:
                weight.normal_(std=4 * weight.shape[1] ** -0.5)
        model.phone_layer.bias[0] = 2.5
    torch.save(model.state_dict(), folder / "model.pt")
    return folder


def real_shape(data: Path, folder: Path) -> Path:
    """A model with the published configuration, from the archive in `data`."""
    with tarfile.open(data / "uni2005-without-weights.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return add_weights(folder / "uni2005")


def stock(folder: Path) -> Recognizer:
    config = Namespace(device_id=-1, approximate=False, prior=None)
    return Recognizer(*(read(folder, config) for read in (read_pm, read_am, read_lm)), config)
