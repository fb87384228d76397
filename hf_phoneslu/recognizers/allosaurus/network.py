"""Allosaurus's own network and inventories, in batches and without gradients."""

import json
import shutil
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from allosaurus.am.allosaurus_torch import AllosaurusTorchModel
from allosaurus.am.utils import torch_load
from allosaurus.lm.inventory import Inventory
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file
from scipy.special import softmax

from ..._support.devices import best_device
from ...errors import PhonesluError
from ...transcript import NO_PHONE, split_phones
from .mfcc import Mfcc

Frames = NDArray[np.float32]


def _one_direction(weights: Sequence[torch.Tensor]) -> torch.nn.LSTM:
    lstm = torch.nn.LSTM(weights[0].shape[1], weights[1].shape[1], device="meta")
    named = zip(lstm.state_dict(), weights, strict=True)
    lstm.load_state_dict({name: weight.detach().clone() for name, weight in named}, assign=True)
    return lstm


class AllosaurusNetwork:
    def __init__(self, path: Path, lang: str | None, device: str | None) -> None:
        self._path, self._lang, self._device = path, lang, best_device(device)
        inventory = Inventory(path)
        if lang and not inventory.is_available(lang):
            raise PhonesluError(
                f"{lang}: Allosaurus has no such language; give an ISO 639-3 code such as cmn, "
                "or a Glottocode"
            )
        self._inventory = inventory
        self._excluded = inventory.get_mask(lang).invalid_index_mask
        phones = inventory.unit.get_units(range(1, len(inventory.unit)))
        self.symbols = [NO_PHONE, *split_phones(" ".join(phones))]
        self.features = Mfcc(json.loads((path / "pm_config.json").read_bytes()))

        model = AllosaurusTorchModel(
            Namespace(**json.loads((path / "am_config.json").read_bytes()))
        )
        if (path / "model.pt").exists():
            torch_load(model, path / "model.pt", device_id=-1)
        else:
            model.load_state_dict(load_file(path / "model.safetensors"))
        self._model = model.eval().to(self._device)
        directions = [_one_direction(weights) for weights in model.blstm_layer.all_weights]
        self._layers = list(zip(directions[::2], directions[1::2], strict=True))
        self.evidence_width = 2 * model.hidden_size

    @torch.inference_mode()
    def __call__(self, clips: Sequence[Frames]) -> list[tuple[Frames, Frames]]:
        """Each clip's logits and last LSTM states, a row per frame.

        Packed sequences miss torch's fused LSTM, so each direction runs alone, with padding last.
        It stays in float32, as bfloat16 changes one phone in twenty-five.
        """
        x = torch.nn.utils.rnn.pad_sequence(list(map(torch.from_numpy, clips))).to(self._device)
        last = torch.tensor([len(clip) - 1 for clip in clips])
        backwards = (last - torch.arange(len(x))[:, None]) % len(x), torch.arange(len(clips))
        for ahead, back in self._layers:
            x = torch.cat([ahead(x)[0], back(x[backwards])[0][backwards]], dim=2)
        logits, states = self._model.phone_layer(x).cpu().numpy(), x.cpu().numpy()
        return [(logits[: len(clip), i], states[: len(clip), i]) for i, clip in enumerate(clips)]

    def posteriors(self, logits: Frames) -> Frames:
        """Over the phones of the language."""
        logits = logits.copy()
        logits[:, self._excluded] = -np.inf
        return softmax(logits, axis=1)

    def save(self, folder: Path) -> None:
        """A model folder with no pickle, no path, and only the inventory in use."""
        (folder / "inventory").mkdir(parents=True)
        save_file(self._model.state_dict(), folder / "model.safetensors")
        for name in ("pm_config.json", "phone.txt"):
            shutil.copyfile(self._path / name, folder / name)
        sizes = "feat_size", "hidden_size", "layer_size", "proj_size", "phone_size"
        config = {name: getattr(self._model, name) for name in sizes}
        config["lang_size_dict"] = {}
        (folder / "am_config.json").write_text(json.dumps(config))
        languages = []
        if self._lang:
            names = dict.fromkeys(("LanguageName", "ISO6393", "GlottoCode"), self._lang)
            languages.append(names | {"phonelists": "phones.txt"})
            _, *phones = self._inventory.get_unit(self._lang).unit_to_id
            (folder / "inventory" / "phones.txt").write_text("\n".join(phones), encoding="utf-8")
        (folder / "inventory" / "index.json").write_text(json.dumps(languages))
