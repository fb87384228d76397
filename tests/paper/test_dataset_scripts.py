import json
import shutil
from collections import Counter

import pytest
from datasets import load_dataset
from hf_phoneslu.dataset_scripts import Catslu, SmartLights, Thchs30, catslu, released

from hf_phoneslu.data.arrow import row_labels
from tests.helpers import SPEECH, file_handler, serving, shared_data, write_files

LIGHTS = "Datasets/smart-devices-en-fr/smart-lights-en-close.csv"


def counts(splits):
    return {split: dict(Counter(row_labels(rows))) for split, rows in splits.items()}


@pytest.fixture
def raw_catslu(tmp_path, monkeypatch):
    """Each file has four utterances, of which the second has no annotation."""
    monkeypatch.setattr(catslu, "_MAP_TRAIN_KEPT", 3)
    monkeypatch.setattr(catslu, "_MOVED_TO_TRAIN", {"video": 2, "weather": 3})
    files = {}
    for domain in catslu.INTENTS:
        for part, split in [("traindev", "train"), ("traindev", "development"), ("test", "test")]:
            folder, ids = f"catslu_{part}/data/{domain}", [f"{split}{n}" for n in range(4)]
            said = [
                {"wav_id": i, "manual_transcript": f"你好,{i}", "semantic": [] if "1" in i else [1]}
                for i in ids
            ]
            dialogues = [{"utterances": said[:1]}, {"utterances": said[1:]}]
            files[f"{folder}/{split}.json"] = json.dumps(dialogues, ensure_ascii=False)
            files |= {f"{folder}/audios/{i}.wav": SPEECH.read_bytes() for i in ids}
    files["catslu_test/data/map/audios/test0.wav"] = "broken"
    del files["catslu_traindev/data/music/audios/development3.wav"]
    return write_files(tmp_path / "raw", files)


def test_raw_catslu_gets_the_papers_split(cli, raw_catslu, tmp_path):
    flags = "--source", raw_catslu, "--recognizer", "builtin", "-o", tmp_path / "out"
    result = cli("dataset", "catslu", *flags)
    assert result.status == 0
    assert "map train: dropped 1 without semantic annotation, 1 past the first 3" in result.err
    assert "map test: dropped 1 with unusable audio, 1 without semantic" in result.err
    assert "music validation: dropped 1 without semantic annotation, 1 without audio" in result.err
    splits = load_dataset(str(tmp_path / "out"))
    assert counts(splits) == {
        "train": {"navigation": 2, "music": 3, "video": 4, "weather": 5},
        "validation": {"navigation": 3, "music": 2, "video": 3, "weather": 3},
        "test": {"navigation": 2, "music": 3, "video": 2, "weather": 1},
    }
    assert splits["train"][0]["text"] == "你好,train0" and splits["train"][0]["phones"]
    assert "Su Zhu" in (tmp_path / "out" / "README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(("balance", "size"), [("down", 2), ("up", 5)])
def test_balancing_touches_only_the_train_split(raw_catslu, balance, size):
    plain, balanced = Catslu.load(raw_catslu), Catslu.load(raw_catslu, balance=balance)
    assert counts(balanced) == counts(plain) | {
        "train": dict.fromkeys(catslu.INTENTS.values(), size)
    }
    before, after = set(plain["train"]["audio"]), set(balanced["train"]["audio"])
    assert after == before if balance == "up" else len(after & before) == 4 * size


def test_the_real_annotations_give_the_papers_navigation_rows(tmp_path, caplog):
    real = shared_data("paper") / "Datasets" / "catslu_v2"
    table = (real / "preprocessed/audio/train.csv").read_text(encoding="utf-8").splitlines()
    ids = [line.partition(",")[0] for line in table if line.endswith(",0")]
    folder = tmp_path / "catslu_traindev" / "data" / "map"
    clip = b"RIFF&\0\0\0WAVEfmt \x10\0\0\0\1\0\1\0\x80>\0\0\0}\0\0\2\0\x10\0data\2\0\0\0\1\0"
    write_files(folder / "audios", {f"{wav_id}.wav": clip for wav_id in ids})
    shutil.copy(real / "catslu_traindev" / "train.json", folder)
    with caplog.at_level("INFO", "hf_phoneslu"):
        assert list(Catslu.load(tmp_path)["train"]["id"]) == ids
    for count in ("863 without semantic annotation", "203 without audio", "1093 past the first"):
        assert count in caplog.text


def test_raw_thchs30_with_links_or_paths_for_transcripts(cli, tmp_path):
    files = {}
    for folder, name in [("train", "A2_0"), ("train", "B11_3"), ("dev", "C4_1"), ("test", "D8_9")]:
        files[f"data/{name}.wav.trn"] = f"绿 是 {name}\nlv4 shi4\nl v4 sh ix4\n"
        files[f"{folder}/{name}.wav.trn"] = f"../data/{name}.wav.trn\n"
        files[f"{folder}/{name}.wav"] = SPEECH.read_bytes()
    root = write_files(tmp_path / "data_thchs30", files)
    (root / "dev/C4_1.wav.trn").unlink()
    (root / "dev/C4_1.wav.trn").symlink_to("../data/C4_1.wav.trn")
    flags = "--source", tmp_path, "--recognizer", "builtin", "-o", tmp_path / "out"
    assert cli("dataset", "thchs30", *flags).out.endswith("train 2, validation 1, test 1\n")
    splits = load_dataset(str(tmp_path / "out"))
    assert list(splits["train"]["speaker"]) == ["A2", "B11"]
    assert [rows[0]["text"] for rows in splits.values()] == [
        f"绿 是 {name}" for name in ("A2_0", "C4_1", "D8_9")
    ]
    assert Thchs30.load(root).num_rows == splits.num_rows


def test_released_transcripts_have_the_counts_of_table_2(cli, tmp_path):
    result = cli("dataset", "catslu", "--source", shared_data("paper"), "-o", tmp_path / "out")
    assert (result.status, result.err) == (0, "")
    splits = load_dataset(str(tmp_path / "out"))
    assert counts(splits) == {
        "train": {"navigation": 2934, "music": 1524, "weather": 1463, "video": 1004},
        "validation": {"navigation": 666, "music": 251, "weather": 211, "video": 163},
        "test": {"navigation": 1109, "music": 463, "weather": 417, "video": 487},
    }
    assert splits["test"][1]["text"] == "开导航"
    assert splits["test"][1]["recognizer"] == "allosaurus:uni2005"
    assert Thchs30.load(shared_data("paper")).num_rows == {"train": 10_000}
    assert SmartLights.load(shared_data("paper") / LIGHTS).num_rows == {"train": 1660}


def lights(phones):
    return f'id,phones,intent,text\n0,"{phones.split()}",On,"Lights, on\n"\n'


def test_a_builder_never_gives_stale_rows(tmp_path):
    for phones in ("a tsʰ", "b c"):
        builder = SmartLights(write_files(tmp_path, {LIGHTS: lights(phones)}), cache_dir=tmp_path)
        builder.download_and_prepare()
        row = builder.as_dataset()["train"][0]
        assert (row["phones"], row["text"]) == (phones, "Lights, on")


def test_the_download_is_checked_and_kept(cli, tmp_path, monkeypatch):
    good = write_files(tmp_path / "copy", {LIGHTS: lights("a b")}) / LIGHTS
    monkeypatch.setenv("PHONESLU_CACHE", str(tmp_path / "cache"))
    monkeypatch.setitem(released.CHECKSUMS, LIGHTS, released.sha256(good))
    bodies, asked = [good.read_bytes(), b"altered"], []

    def reply(path):
        asked.append(path)
        return 200, (body := bodies.pop()), len(body)

    with serving(file_handler(reply)) as address:
        monkeypatch.setattr(released, "URL", address)
        bad, *rest = (cli("dataset", "smart-lights", "-o", tmp_path / "out") for _ in range(3))
    assert "SHA256" in bad.errors[0] and "--source" in bad.errors[0]
    assert [result.status for result in rest] == [0, 0]
    assert asked == [f"/{LIGHTS}"] * 2


def test_flags_that_do_not_fit(cli, phone_table, tmp_path):
    write_files(tmp_path / "copy", {LIGHTS: lights("a b")})
    cases = {
        "holds neither the raw corpus nor": ["catslu", "--source", tmp_path / "copy"],
        "no such file or folder": ["catslu", "--source", tmp_path / "nowhere"],
        "--source is for": [phone_table, "--source", tmp_path],
        "--balance is for": ["thchs30", "--balance", "up"],
        "transcribed by allosaurus": [
            *("smart-lights", "--source", tmp_path / "copy", "--recognizer", "builtin")
        ],
    }
    for message, arguments in cases.items():
        assert message in cli("dataset", *arguments, "-o", tmp_path / "out").errors[0]
