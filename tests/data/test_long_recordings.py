import numpy as np
import pytest

from benchmarks.files import write_audio
from hf_phoneslu import PhonesluError, build_dataset, evaluate
from hf_phoneslu.audio import spans
from hf_phoneslu.data.arrow import row_labels
from tests.helpers import in_a_row, phrase, write_files

SAID = ["music", "video", "weather"]
SOUND, SPANS = in_a_row(0.5, phrase("music"), 14, phrase("video"), 15, phrase("weather"), 0.5)
MARKS = [(round(a - 0.1, 2), round(b + 0.1, 2), x) for (a, b), x in zip(SPANS, SAID, strict=True)]
GRID = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n'
GRID += '0\n40\n<exists>\n1\n"IntervalTier"\n"x"\n0\n40\n3\n'
FILES = {
    "metadata.csv": "file_name,start,end,label\n"
    + "".join("a.wav,{},{},{}\n".format(*x) for x in MARKS[::-1]),
    "a.txt": "".join("{}\t{}\t{}\r\n\\\t100\t200\r\n".format(*x) for x in MARKS).replace(".", ","),
    "a.TextGrid": (GRID + "".join('{}\n{}\n"{}"\n'.format(*x) for x in MARKS)).encode("utf-16"),
}


@pytest.mark.parametrize("name", FILES)
def test_marks_give_a_clip_each_from_one_decoding(word_model, tmp_path, monkeypatch, name):
    monkeypatch.setenv("PHONESLU_CACHE", str(tmp_path / ".cache"))
    write_audio(write_files(tmp_path, {name: FILES[name]}) / "a.wav", SOUND)
    opened, stream = [], spans.stream_audio
    monkeypatch.setattr(spans, "stream_audio", lambda *x, **y: opened.append(x) or stream(*x, **y))
    scores = evaluate(word_model, tmp_path)
    assert (scores["n"], scores["exact"], len(opened)) == (3, 1, 1)


def test_times_that_cannot_be_right_are_named(word_model, tmp_path, caplog):
    table = FILES["metadata.csv"] + "a.wav,5000,7000,music\n"
    write_audio(write_files(tmp_path, {"metadata.csv": table}) / "a.wav", SOUND)
    assert evaluate(word_model, tmp_path)["skipped"] == 1
    assert "give times in seconds" in caplog.text
    with pytest.raises(PhonesluError, match="line 6: ends at 1"):
        evaluate(word_model, write_files(tmp_path, {"metadata.csv": table + "a.wav,2,1,music\n"}))


def test_takes_are_split_and_a_sentence_with_a_pause_is_not(tmp_path):
    rng, halves = np.random.default_rng(0), np.array_split(phrase("weather"), 2)
    sounds = {
        "music": [
            x for _ in range(12) for x in (phrase("music", rng.integers(150, 170) * 100), 1.5)
        ],
        "video": [phrase("video"), 0.7, phrase("video", 15_000)],
        "weather": [halves[0], 1, halves[1]],
    }
    for label, parts in sounds.items():
        (tmp_path / "data" / label).mkdir(parents=True)
        write_audio(tmp_path / "data" / label / "a.wav", in_a_row(0.3, *parts, 0.3)[0])
    splits = build_dataset(tmp_path / "data", tmp_path / "dataset")
    assert row_labels(splits["train"]) == ["music"] * 12 + ["video"] * 2 + ["weather"]
