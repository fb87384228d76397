import logging
import random
import unicodedata

import pytest
from datasets import Audio, ClassLabel, Dataset, DatasetDict

from hf_phoneslu import PhonesluError
from hf_phoneslu.data.arrow import column, row_labels
from hf_phoneslu.data.loading import load_data
from hf_phoneslu.data.splits import carve_validation
from tests.helpers import write_files


def rows(data, key="id", **options):
    splits = load_data(data, **options).splits
    return {s: list(zip(column(d, key), row_labels(d), strict=True)) for s, d in splits.items()}


def test_label_folders_without_the_clutter(tmp_path):
    clutter = [".DS_Store", "on/._a.wav", "__MACOSX/on/a.wav", "on/Thumbs.db", "on/notes.txt"]
    root = write_files(tmp_path / "my [2] clips", ["on/a.wav", "off/x/train.WAV", *clutter])
    assert rows(root) == {"train": [("off/x/train.WAV", "off"), ("on/a.wav", "on")]}


def test_split_folders_by_any_usual_name(tmp_path):
    write_files(tmp_path, ["Train/on/a.wav", "dev/on/b.wav", "test/off/c.wav", "README.md"])
    assert rows(tmp_path) == {
        "train": [("Train/on/a.wav", "on")],
        "validation": [("dev/on/b.wav", "on")],
        "test": [("test/off/c.wav", "off")],
    }
    assert load_data(tmp_path).splits["train"].features["label"] == ClassLabel(names=["off", "on"])


def test_output_saved_among_the_recordings_is_not_data(tmp_path, caplog):
    saved = ["model/phoneslu.json", "model/x.safetensors", "set/phoneslu.json", "set/train.parquet"]
    write_files(tmp_path, ["on/a.wav", "off/notes.txt", *saved])
    assert rows(tmp_path) == {"train": [("on/a.wav", "on")]}
    assert caplog.messages[-1].endswith("hold no clips: off")


def test_train_can_be_a_label(tmp_path):
    write_files(tmp_path, ["train/a.wav", "bus/b.wav"])
    assert rows(tmp_path) == {"train": [("bus/b.wav", "bus"), ("train/a.wav", "train")]}


@pytest.mark.parametrize(
    "files",
    [
        {
            "train/metadata.csv": "file_name,label\na.wav,on",
            "test/metadata.jsonl": '{"file_name": "b.wav", "label": 1}',
        },
        {"metadata.csv": "file_name,label\ntrain\\a.wav,on\ntest/b.wav,1"},
        {"metadata.csv": "file_name,label,split\ntrain/a.wav,on,Train\ntest/b.wav,1,test"},
        {
            "train.csv": "file_name,label\ntrain/a.wav,on",
            "test.tsv": "label\tfile_name\n1\ttest/b.wav",
        },
    ],
)
def test_tables_of_files(tmp_path, files):
    assert rows(write_files(tmp_path, files), "audio") == {
        "train": [({"bytes": None, "path": str(tmp_path / "train/a.wav")}, "on")],
        "test": [({"bytes": None, "path": str(tmp_path / "test/b.wav")}, "1")],
    }


@pytest.mark.parametrize(
    "text",
    [
        "phones,label\na b,01\nc,NA\n,None\nd,开灯\n",
        "\ufeffphones;label\r\na b;01\r\nc;NA\r\n;None\r\nd;开灯",
        " Label \tPHONES\n01 \ta b\n\t\nNA\tc\n\nNone\n开灯\td\n",
        'My commands, 2027\n\nphones,label,,\n"a b", "01",,\nc,NA\n,None\nd,开灯\n',
        "sep=;\rphones;label\ra b;01\rc;NA\rphones;label\r;None\rd;开灯",
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, text):
    table = write_files(tmp_path, {"t.csv": text}) / "t.csv"
    expected = [("a b", "01"), ("c", "NA"), ("", "None"), ("d", "开灯")]
    assert rows(table, "phones") == {"train": expected}


def test_a_label_is_one_however_its_accents_are_stored(tmp_path):
    write_files(tmp_path, ["train/café/a.wav", unicodedata.normalize("NFD", "test/café/b.wav")])
    assert load_data(tmp_path).splits["test"].features["label"].names == ["café"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"train.csv": "phones,label\na,开灯".encode("gbk")}, "train.csv: .*UTF-8"),
        ({"train.csv": "sounds,label\na,on"}, "no header row"),
        ({"train.csv": "phones,label\na,on\nb,"}, "line 3: the label is empty"),
        ({"train.csv": "phones,label\na,on,off"}, "line 2: more cells"),
        ({"train.csv": 'phones,label\na,"on\nb,off'}, "unexpected end of data"),
        ({"train.csv": "phones,label,Label\na,on,off"}, 'more than one "label"'),
        ({"train.csv": "phones,label,split\na,on,extra"}, "line 2: split 'extra'"),
        ({"train.jsonl": '{"phones": "a", "label": "on"}\n{"phones": "b"}'}, ":2 has no label"),
        ({"train.csv": 'phones,label\na,"on\noff"'}, "holds a line break"),
        ({"train.jsonl": "[1]"}, "line 1: not a JSON object"),
        (["on/a.wav", "b.wav"], "b.wav: has no label"),
        (["train/on/a.wav", "extra/on/b.wav"], "extra: lies beside train/"),
        (["notes.txt"], "holds no clips"),
    ],
)
def test_ambiguous_data_is_refused_with_its_cause(tmp_path, files, message):
    with pytest.raises(PhonesluError, match=message):
        load_data(write_files(tmp_path, files))


def test_clips_that_the_table_leaves_out_are_named(tmp_path, caplog):
    write_files(tmp_path, {"metadata.csv": "file_name,label\na.wav,on", "a.wav": "", "b.wav": ""})
    with caplog.at_level(logging.WARNING):
        load_data(tmp_path)
    assert caplog.messages[0].endswith("not used: b.wav")


def test_speakers_come_from_the_pattern_and_are_never_guessed(tmp_path):
    write_files(tmp_path, ["on/ana_1.wav", "on/bo_1.wav"])
    assert "speaker" not in load_data(tmp_path).splits["train"].column_names
    assert rows(tmp_path, "speaker", speaker_pattern="^(.+)_")["train"] == [
        ("ana", "on"),
        ("bo", "on"),
    ]
    with pytest.raises(PhonesluError, match=r"bo_1\.wav: does not match"):
        load_data(tmp_path, "^a")


def test_datasets_in_memory_on_disk_and_in_parquet(tmp_path):
    clips = [{"bytes": b"1", "path": "a.wav"}, {"bytes": b"2", "path": "b.wav"}]
    dataset = Dataset.from_dict({"audio": clips, "label": [0, 1]})
    dataset = dataset.cast_column("audio", Audio()).cast_column(
        "label", ClassLabel(names=["z", "a"])
    )
    DatasetDict(train=dataset).save_to_disk(tmp_path / "saved")
    dataset.to_parquet(tmp_path / "hub" / "data" / "train-00000-of-00001.parquet")
    for form in (dataset, tmp_path / "saved", (tmp_path / "hub").rename(tmp_path / "hub [1]")):
        assert rows(form) == {"train": [("a.wav", "z"), ("b.wav", "a")]}
    assert rows(dataset.select([1])) == {"train": [("b.wav", "a")]}


@pytest.mark.parametrize("seed", range(40))
def test_carving_leaves_every_label_in_training(seed):
    rng = random.Random(seed)
    labels = rng.choices("abcde", k=rng.randint(6, 60))
    speakers = rng.choice([None, rng.choices("vwxyz"[: rng.randint(1, 5)], k=len(labels))])
    held = carve_validation(labels, speakers, seed)
    assert held and held == sorted(set(held))
    assert {label for row, label in enumerate(labels) if row not in held} == set(labels)


def test_carving_holds_out_whole_speakers():
    speakers = [f"s{row // 4}" for row in range(40)]
    held = carve_validation(list("abcd") * 10, speakers, seed=0)
    assert len(held) == 8
    assert len({speakers[row] for row in held}) == 2
