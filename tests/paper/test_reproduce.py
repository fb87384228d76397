import json
import random
import warnings

import pytest
from transformers import BertConfig, BertModel, BertTokenizer

from hf_phoneslu import evaluate, reproduce
from hf_phoneslu.paper import fitting
from hf_phoneslu.paper.figures import draw_figures
from hf_phoneslu.paper.systems import SYSTEMS
from tests.helpers import snippets, write_files

WORDS = {"导航": "t a o x a ŋ", "音乐": "i n y ɛ", "电影": "t j ɛ n i ŋ", "天气": "tʰ j ɛ n tɕʰ i"}


def released_layout(root, seed=0):
    rng, files = random.Random(seed), {}
    for split, size in {"train": 16, "dev": 3, "test": 4}.items():
        rows = [(label, *word) for label, word in enumerate(WORDS.items())] * size
        folder, header = "Datasets/catslu_v2/preprocessed", "wav_id,transcript,label\n"
        files[f"{folder}/audio/{split}.csv"] = header + "".join(
            f"{i},{phones} {rng.choice('aiu')},{label}\n"
            for i, (label, _, phones) in enumerate(rows)
        )
        files[f"{folder}/man/{split}_man.csv"] = header + "".join(
            f"{i},{text},$,{label}\n" for i, (label, text, _) in enumerate(rows)
        )
    for part in "ABC":
        lines = (f'{part}1_{i}.wav,"{p.split()}"\n' for i, p in enumerate(WORDS.values()))
        files[f"Datasets/chinese_LM_data/partition_{part}.csv"] = "filename,phones\n" + "".join(
            lines
        )
    return write_files(root, files)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return released_layout(tmp_path_factory.mktemp("released"))


@pytest.fixture(scope="module")
def text_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"".join(WORDS)]
    BertTokenizer({token: i for i, token in enumerate(tokens)}).save_pretrained(folder)
    config = BertConfig(vocab_size=len(tokens), hidden_size=12, num_hidden_layers=1)
    BertModel(config).save_pretrained(folder)
    return folder


def test_every_system_table_and_figure(cli, hub, source, text_model, tmp_path):
    flags = "--source", source, "--quick", "--text-model", text_model, "-o", tmp_path
    result = cli("reproduce", *flags)
    assert result.status == 0, result.err
    assert all(f"## Table {number}" in result.out for number in range(2, 8))
    assert "| navigation | 16 (2934) | 3 (666) | 4 (1109) |" in result.out
    assert "not run" not in result.out and "quick run" in result.out
    assert len(list(tmp_path.glob("figure-[1-4].png"))) == 4
    assert not list(tmp_path.rglob("*.pt")) and not list(tmp_path.rglob("*.bin"))

    results = json.loads((tmp_path / "results.json").read_text())
    assert [run["system"] for run in results] == list(SYSTEMS)
    for run in results:
        assert run["validation"]["accuracy"] == pytest.approx(max(run["epochs"]))
        if SYSTEMS[run["system"]].arch:
            model = tmp_path / "models" / f"{run['system']}-seed0"
            assert evaluate(model, tmp_path / "data" / "catslu").items() >= run["test"].items()

    assert cli("push", tmp_path, "me/paper").status == 0
    saved = [path.name for path in tmp_path.glob("*/*") if (path / "phoneslu.json").exists()]
    assert {name for _, name in hub} == {"me/paper", *(f"me/paper-{name}" for name in saved)}
    assert len(saved) == 11 and all(repo.private for repo in hub.values())
    files = (content for repo in hub.values() for content in repo.files.values())
    assert not any(str(tmp_path.parent).encode() in content for content in files)
    (usage,) = snippets(hub["model", "me/paper-text-bert-seed0"].files["README.md"].decode())
    exec(usage, {})

    more = cli("reproduce", *flags, "--systems", "cnn-lstm", "--seeds", 0, 5)
    assert "seed 5: epoch" in more.err and "seed 0: epoch" not in more.err
    assert "| 0, 5 |" in more.out and "±" in more.out
    assert "was begun with quick" in cli("reproduce", "-o", tmp_path).errors[0]


@pytest.mark.parametrize("system", ["roberta", "cnn-lstm"])
def test_an_interrupted_run_resumes_to_the_same_model(source, tmp_path, monkeypatch, system):
    options = {"source": source, "quick": True, "systems": [system]}
    whole = reproduce(tmp_path / "whole", **options)
    epochs, accuracy = [], fitting.accuracy

    def interrupting(answers):
        epochs.append(None)
        if len(epochs) == 3:
            raise KeyboardInterrupt
        return accuracy(answers)

    monkeypatch.setattr(fitting, "accuracy", interrupting)
    with pytest.raises(KeyboardInterrupt):
        reproduce(tmp_path / "cut", **options)
    (checkpoints,) = (tmp_path / "cut").glob("checkpoints/*")
    write_files(checkpoints, {"checkpoint-99/trainer_state.json": '{"half-writ'})
    assert reproduce(tmp_path / "cut", **options) == whole
    assert len(epochs) == 3 + 1 + 2  # then the last epoch again, and the two splits' scores
    first, second = (path.read_bytes() for path in tmp_path.glob("*/models/*/model.safetensors"))
    assert first == second


def test_patience_other_data_and_other_peoples_folders(cli, source, tmp_path):
    flags = "--systems", "cnn-lstm", "text-bert", "--text-model", tmp_path, "-o", tmp_path / "out"
    result = cli("reproduce", "--source", source, "--patience", 2, *flags)
    assert result.status == 1 and "text-bert" in result.errors[0]
    ((epochs),) = (run["epochs"] for run in json.loads((tmp_path / "out/results.json").read_text()))
    assert len(epochs) == epochs.index(max(epochs)) + 3

    other = released_layout(tmp_path / "other", seed=1)
    assert "made from other data" in cli("reproduce", "--source", other, *flags).errors[0]
    assert "did not write" in cli("reproduce", "--source", source, "-o", other).errors[0]


def test_figures_have_a_glyph_for_every_phone(tmp_path):
    rows = ["tʂʰ ɻ̩ t͡ɕ k͡p̚ ŋ̟ ә uə iː l̪ b̞ ɤ̆ v̞ʲ".split()]
    with warnings.catch_warnings(action="error"):
        draw_figures(tmp_path, rows, rows)
    assert all(path.stat().st_size > 5000 for path in tmp_path.iterdir())
