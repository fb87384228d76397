import csv
import shutil

import pytest
from scipy.stats import binomtest

from hf_phoneslu import PhonesluError, evaluate, train
from hf_phoneslu.evaluation.measures import wilson
from tests.browser import browser_page
from tests.helpers import PHONE_ROWS

ODD = {"开灯": "<img src=x onerror=alert(1)>", "01": "افتح", "NA": "{{ 1 + 1 }} & items"}


def write_table(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("phones", "label", "speaker", "id"), *rows])
    return path


def test_the_page_tells_what_went_wrong_and_keeps_text_as_text(tmp_path):
    rows = [(phones, ODD[label], "<b>me", f"<i>{phones}") for phones, label in PHONE_ROWS]
    model = train(write_table(tmp_path / "train.csv", rows), tmp_path / "model", steps=60)
    # Two rows of the first label, filed under the second.
    rows += [(phones, ODD["01"], "you", f"<i>wrong {phones}") for phones, *_ in rows[:2]]
    rows.append(("ʘ", "_none", "you", "click"))
    scores = evaluate(model, write_table(tmp_path / "test.csv", rows), report=tmp_path / "r.html")
    assert scores["accuracy"] == pytest.approx(12 / 14)

    with browser_page() as page:
        page.goto((tmp_path / "r.html").as_uri())
        assert len(page.asked) == 1
        assert page.locator("img, script, audio, bdi *").count() == 0

        def section(title):
            found = page.locator("section", has=page.get_by_role("heading", name=title)).first
            return " ".join(found.inner_text().split())

        assert "85.7% of 14 clips" in page.inner_text("body")
        assert "60.1% to 96.0%" in page.inner_text("body")
        assert "you 2 0.0%" in section("Speakers")
        assert "<b>me 12 100.0%" in section("Speakers")
        assert "افتح 2 4" in section("Confusion")
        assert "0.000 100.0% 85.7% 0.0%" in section("As the threshold")
        assert f"<i>wrong {rows[0][0]} افتح {ODD['开灯']}" in section("The worst")
        advice = section("What to do next")
        assert f"{ODD['开灯']} and افتح: mixed up in 2 clips" in advice
        assert "افتح: 66.7% right" in advice


def test_audio_goes_in_only_when_asked_for(cli, audio_model, recordings, tmp_path):
    data, report = shutil.copytree(recordings, tmp_path / "data"), tmp_path / "r.html"
    (data / "music" / "s0_music.ogg").rename(data / "weather" / "s0_misfiled.ogg")
    command = "evaluate", audio_model, data, "--report", report, "--speaker-pattern", "^s."
    assert cli(*command, "--json").json[0]["n"] == 8
    assert b"<audio" not in report.read_bytes()
    assert bytes(tmp_path) not in report.read_bytes()
    assert cli(*command, "--with-audio").status == 0
    with browser_page() as page:
        page.goto(report.as_uri())
        assert "weather/s0_misfiled.ogg" in page.inner_text(".words")
        assert (
            page.eval_on_selector(
                "audio", "async a => (a.muted = true, await a.play(), a.duration)"
            )
            > 1
        )


def test_it_never_replaces_another_file(phone_model, phone_table, tmp_path):
    (tmp_path / "mine.html").write_text("<!doctype html><p>mine")
    for name, cause in (("mine.html", "not a report"), ("no/r.html", "not a writable folder")):
        with pytest.raises(PhonesluError, match=cause):
            evaluate(phone_model, phone_table, report=tmp_path / name)
    assert (tmp_path / "mine.html").read_text().endswith("mine")


def test_a_split_of_nothing_but_none(phone_model, tmp_path):
    table = write_table(tmp_path / "t.csv", [("ʘ", "_none", "", "")])
    assert evaluate(phone_model, table, report=tmp_path / "r.html")["false_accepted"] == 0
    assert "Of 1 clip labelled" in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("right", "n"), [(0, 1), (5, 5), (7, 20), (990, 1000)])
def test_the_interval_is_wilsons(right, n):
    assert wilson(right, n) == pytest.approx(
        binomtest(right, n).proportion_ci(method="wilson"), abs=1e-4
    )
