"""What training shows the network: noise, spliced rows, and strings made from text."""

import sys
from collections import Counter

import numpy as np
import pytest
import torch
from datasets import ClassLabel, Dataset

from hf_phoneslu import PhonesluError, train
from hf_phoneslu.data.loading import load_data
from hf_phoneslu.models.inputs import Encoded
from hf_phoneslu.tokenizer import MASK, SPECIAL_TOKENS, UNK
from hf_phoneslu.training.augment import Variations
from hf_phoneslu.training.noise import PhoneNoise, confusions
from hf_phoneslu.training.optimizer import orthogonalized
from hf_phoneslu.training.sequences import Sequences
from hf_phoneslu.training.text.sampling import PhoneStringSampler
from hf_phoneslu.training.text.units import spell
from tests.helpers import write_files

FIRST = len(SPECIAL_TOKENS)


def sequences(rows, labels=None):
    return Sequences([np.array(row, int) for row in rows], np.array(labels or [0] * len(rows)))


@pytest.mark.parametrize("seed", range(8))
def test_every_row_is_drawn_equally_often_whatever_the_order_of_reading(seed):
    rng = np.random.default_rng(seed)
    shapes = [(n, 1 + seed % 3) for n in [9, *rng.integers(0, 30, rng.integers(1, 60))]]
    rows = [rng.integers(MASK, 20, shape, np.int32) for shape in shapes]
    examples = [(Encoded(ids, np.ones(ids.shape, "f")), i) for i, ids in enumerate(rows)]
    texts = ["abcdefg", *(rng.choice(["", "ab cd", "ef ab gh"]) for _ in rows[1:])]
    one, other = (
        Variations(examples, texts if seed % 2 else None, 20, batch=4, count=100, seed=seed)
        for _ in range(2)
    )
    items = [one[i] for i in range(len(one))]
    counts = Counter(item.label for item in items)
    assert len(counts) == len(examples) and max(counts.values()) - min(counts.values()) <= 1
    for index in rng.permutation(100):
        assert np.array_equal(other[index].row.ids, items[index].row.ids)
    assert all(x.units is None or len(x.units) == len(x.row.ids) for x in items)


def test_spliced_rows_keep_to_their_label():
    rows = sequences([[5] * 9, [6] * 9, [7] * 9, [8] * 9], [0, 0, 1, 1])
    places, owners = rows.spliced(np.random.default_rng(0), np.tile([0, 2], 50), share=1)
    assert set(rows.symbols[places[owners % 2 == 0]]) == {5, 6}
    assert set(rows.symbols[places[owners % 2 == 1]]) == {7, 8}


def test_noise_prefers_the_confusions_that_the_rows_show():
    rows = sequences([[5, 6, middle, 7, 8] for middle in (9, 10) * 20])
    assert confusions(rows, 12)[9].argmax() == 10
    ids, sources = PhoneNoise(rows, 12)(np.random.default_rng(0), np.full(5000, 9), np.ones(5000))
    assert [phone for phone, _ in Counter(ids).most_common(2)] == [9, 10]
    assert 0.6 < (ids == 9).mean() < 0.8
    assert set(ids) <= {UNK, *range(FIRST, 12)} and (np.diff(sources) >= 0).all()


@pytest.mark.parametrize("letters", ["abcdef", "абвгде", "ابتثجح"])
def test_text_in_any_script_is_sampled_as_its_letters_were_heard(letters):
    rng = np.random.default_rng(0)
    sounds = dict(zip(letters, ([5], [6, 7], [8], [9], [10, 11], [12]), strict=True))
    texts = ["".join(rng.choice(list(letters), rng.integers(3, 9))) for _ in range(150)]
    rows = [[phone for letter in text for phone in sounds[letter]] for text in texts]
    phones = sequences(rows)
    places, owners, _ = PhoneStringSampler(rng, texts, phones)(rng, np.arange(150), spliced=0)
    right = [phones.symbols[places[owners == i]].tolist() == row for i, row in enumerate(rows)]
    assert np.mean(right) > 0.9
    assert (phones.row[places] != owners).mean() > 0.8


def test_spelling(monkeypatch, caplog):
    assert spell(["Don't STOP!", "한"]) == [list("dont stop"), ["ᄒ", "ᅡ", "ᆫ"]]
    assert spell(["开灯 ok"]) == [["k-", "-ai", "d-", "-eng", " ", "o", "k"]]
    assert spell(["電気を"]) == [list("電気を")]
    monkeypatch.setitem(sys.modules, "pypinyin", None)
    assert spell(["开灯"]) == [["开", "灯"]]
    assert "pinyin" in caplog.text


def test_muon_evens_out_singular_values():
    matrices = torch.randn(2, 24, 8, generator=torch.Generator().manual_seed(0)) * torch.arange(
        1, 9
    )
    values = torch.linalg.svdvals(orthogonalized(matrices))
    assert values.min() > 0.6 and values.max() < 1.3


TABLE = "phones,label,Said As\n" + "k a i t a ŋ,on,kai deng\nk w a n m a,off,guan men\n" * 3


@pytest.mark.parametrize("arch", ["roberta", "cnn-lstm"])
def test_prediction_never_needs_the_text(cli, tmp_path, arch):
    table = write_files(tmp_path, {"t.csv": TABLE + "k a i t,on,"}) / "t.csv"
    flags = "--text-column", "Said As", "--steps", 30, "--arch", arch
    assert cli("train", table, "-o", tmp_path / "model", *flags).status == 0
    answer = cli("predict", tmp_path / "model", "--phones", "k w a n m a", "--json").json[0]
    assert max(answer["scores"], key=answer["scores"].get) == "off"
    files = "".join(path.read_text("latin-1") for path in (tmp_path / "model").iterdir())
    assert "guan men" not in files and "unit_head" not in files


def test_text_teaches_what_the_phones_of_the_rows_cannot(tmp_path):
    # "b" is heard as p in the rows of `one` and as b elsewhere; "d" likewise, in those of `two`.
    rows = ["a p a,one,aba", "a t a,two,ada", "o b o,three,obo", "o d o,three,odo"]
    rows += ["i b i,four,ibi", "i d i,four,idi"]
    lines = "\n".join(["phones,label,text", *rows * 4])
    data = write_files(tmp_path / "data", {"train.csv": lines, "dev.csv": lines})

    def least_odds(**options):
        model = train(data, tmp_path / "model", steps=120, **options)
        first, second = (model.predict_phones(phones).scores for phones in ("a b a", "a d a"))
        return min(first["one"] / first["two"], second["two"] / second["one"])

    assert least_odds() < 10 < least_odds(text_column="text")


def test_text_is_not_used_unless_asked_for(tmp_path):
    tables = {"with.csv": TABLE.replace("Said As", "text"), "without.csv": TABLE}
    for name in tables:
        train(write_files(tmp_path, tables) / name, tmp_path / name[:-4], steps=3)
    weights = [(tmp_path / name[:-4] / "model.safetensors").read_bytes() for name in tables]
    assert weights[0] == weights[1]


def test_any_column_can_be_the_text():
    rows = Dataset.from_dict({"phones": ["a", "b"], "label": [1, 0], "text": ["", ""]})
    rows = rows.cast_column("label", ClassLabel(names=["off", "on"]))
    assert load_data(rows, text_column="label").splits["train"]["text"][:] == ["on", "off"]
    for column, message in {"words": "no column 'words', only phones", "text": "is empty"}.items():
        with pytest.raises(PhonesluError, match=message):
            load_data(rows, text_column=column)
