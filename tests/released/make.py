"""How `format-1/` was made. Run it with release f147d73 on the path, and never again after."""

import json
import shutil
import tempfile
from pathlib import Path

from hf_phoneslu import IntentModel, build_dataset, export, train
from hf_phoneslu.demo import CLIPS
from hf_phoneslu.models.roberta import PRESETS

OUT = Path(__file__).with_name("format-1")
PRESETS["small"].update(hidden_size=32, intermediate_size=32)  # to keep the files small

with tempfile.TemporaryDirectory() as data:
    for label in ("music", "weather"):
        Path(data, label).mkdir()
        for take in range(20, 23):
            shutil.copy(CLIPS / f"{label}-{take}.ogg", Path(data, label))
    build_dataset(data, OUT / "dataset")
    train(data, OUT / "model", steps=60)
export(OUT / "model", OUT / "export")

answers = {}
for kind in ("model", "export"):
    model = IntentModel.from_pretrained(OUT / kind)
    for clip in ("music-20", "music-23", "weather-21", "weather-23", "video-00"):
        answers[f"{kind}/{clip}"] = model.predict(CLIPS / f"{clip}.ogg").as_json()
    answers[f"{kind}/phones"] = model.predict_phones("tʰ i ɛ n tɕʰ i").as_json()
(OUT / "answers.json").write_text(json.dumps(answers, ensure_ascii=False, indent=1), "utf-8")

# Too large to keep, so the tests put them back: the package's head, and the graph written from it.
for path in [*OUT.glob("*/ipa-head-*"), OUT / "export" / "recognizer.onnx"]:
    path.unlink()
