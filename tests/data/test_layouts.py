"""Data as people really lay it out: the right reading, or a message that names the cause."""

import unicodedata
import zipfile

import pytest

from hf_phoneslu import PhonesluError
from hf_phoneslu.data.arrow import column
from hf_phoneslu.data.checks import require_labels
from hf_phoneslu.data.loading import load_data
from tests.data.test_loading import rows
from tests.helpers import write_files


def labels(data, **options):
    return {split: [x for _, x in found] for split, found in rows(data, **options).items()}


@pytest.mark.parametrize(
    ("files", "pattern", "expected"),
    [
        (["ana/off/1.wav", "ana/on/1.wav", "ben/on/1.wav"], "([^/]+)/[^/]+$", ["off", "on", "on"]),
        (["light/off/1.wav", "light/on/1.wav"], "^(.+)/", ["light/off", "light/on"]),
    ],
)
def test_nested_folders_need_a_pattern_which_the_message_gives(tmp_path, files, pattern, expected):
    with pytest.raises(PhonesluError, match="labels are unclear") as refusal:
        load_data(write_files(tmp_path, files))
    assert f"--label-pattern '{pattern}'" in str(refusal.value)
    assert labels(tmp_path, label_pattern=pattern) == {"train": expected}


def test_labels_in_names_get_their_pattern_offered(tmp_path):
    write_files(tmp_path, ["OFF_1.wav", "ON_1.wav", "off_0.wav", "on_0.wav"])
    with pytest.raises(PhonesluError, match="--label-pattern '") as refusal:
        require_labels("data", load_data(tmp_path).splits["train"])
    pattern = str(refusal.value).partition("--label-pattern '")[2].partition("'")[0]
    assert labels(tmp_path, label_pattern=pattern) == {"train": ["off", "on", "off", "on"]}


def test_odd_split_names_and_stray_files(tmp_path):
    stray = ["train_set/on/notes.rtf", "train_set/on/a.wav.bak", "train_set/~$labels.xlsx"]
    write_files(tmp_path, ["train_set/on/a.wav", "Test data/off/b.wav", *stray])
    assert labels(tmp_path) == {"train": ["on"], "test": ["off"]}


def test_a_test_clip_never_gets_into_training(tmp_path):
    table = "file_name,label,split\na.wav,on,train\nb.wav,off,test\n"
    assert labels(write_files(tmp_path / "a", {"train.csv": table})) == {
        "train": ["on"],
        "test": ["off"],
    }
    table = "file_name,label\ntrain/a.wav,on\ntest/b.wav,on\nnew/c.wav,on\n"
    with pytest.raises(PhonesluError, match=r"c\.wav: lies in no split"):
        load_data(write_files(tmp_path / "b", {"metadata.csv": table}))


def test_common_voices_columns(tmp_path):
    table = 'client_id\tpath\tsentence\tup_votes\nana\ta.mp3\t"Hello, he said\t2\n'
    write_files(tmp_path, {"train.tsv": table, "clips/a.mp3": "x"})
    found = load_data(tmp_path).splits["train"]
    assert [column(found, x) for x in ("id", "speaker", "text")] == [
        ["clips/a.mp3"],
        ["ana"],
        ['"Hello, he said'],
    ]


def workbook(path, cells):
    schemas = "http://schemas.openxmlformats.org"
    lines = ("".join(f'<c t="inlineStr"><is><t>{x}</t></is></c>' for x in row) for row in cells)
    related = f'<Relationships xmlns="{schemas}/package/2006/relationships"><Relationship Id="a" Type="{schemas}/officeDocument/2006/relationships/%s" Target="%s"/></Relationships>'  # noqa: E501
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("_rels/.rels", related % ("officeDocument", "xl/workbook.xml"))
        book.writestr("xl/_rels/workbook.xml.rels", related % ("worksheet", "worksheets/a.xml"))
        book.writestr(
            "xl/workbook.xml",
            f'<workbook xmlns:r="{schemas}/officeDocument/2006/relationships">'
            '<sheets><sheet name="A" r:id="a"/></sheets></workbook>',
        )
        sheet = "".join(f"<row>{line}</row>" for line in lines)
        book.writestr(
            "xl/worksheets/a.xml", f"<worksheet><sheetData>{sheet}</sheetData></worksheet>"
        )
    return path


def test_excels_files_with_usual_names_and_decomposed_accents(tmp_path):
    write_files(tmp_path, [unicodedata.normalize("NFD", "é.wav")])
    text = (
        write_files(tmp_path, {"a.txt": "Audio\tIntent\r\né.wav\t开灯\r\n".encode("utf-16")})
        / "a.txt"
    )
    for table in (text, workbook(tmp_path / "a.xlsx", [["Path", "Intent"], ["é.wav", "开灯"]])):
        assert rows(table) == {"train": [("é.wav", "开灯")]}
        assert column(load_data(table).splits["train"], "audio")[0]["path"].endswith("e\u0301.wav")


@pytest.mark.parametrize(
    ("name", "message"), [("a.zip", "is an archive"), ("a.wav", "is one recording")]
)
def test_a_zip_and_a_lone_clip_are_told_what_they_are(tmp_path, name, message):
    with pytest.raises(PhonesluError, match=message):
        load_data(write_files(tmp_path, [name]) / name)
