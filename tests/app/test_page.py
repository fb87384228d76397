"""What a person does on the page, in a real browser."""

import shutil
from urllib.parse import quote

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.files import write_audio
from hf_phoneslu import IntentModel, PhonesluError, evaluate
from hf_phoneslu.app.server import serve
from hf_phoneslu.app.takes import Takes
from hf_phoneslu.app.teaching import Teacher
from tests.browser import browser_page, drop, fits_the_screen, record, with_microphone
from tests.helpers import SPEECH, in_a_row, phrase, post, running, write_files

expect.set_options(timeout=60_000)


def app(*arguments):
    return running("-m", "hf_phoneslu", "app", *arguments, "--port", 0)


@pytest.fixture(scope="module")
def address(word_model):
    with app(word_model) as address:
        yield address


def test_dropping_any_file_on_the_fresh_page_and_in_two_tabs(address, tmp_path):
    codecs = {"a.webm": "libopus", "b.mp4": "aac", "c.3gp": "aac", "d.caf": "pcm_s16le"}
    with browser_page() as page:
        other = page.context.new_page()
        for name, codec in codecs.items():
            for tab in (page, other):
                tab.goto(address)
                drop(tab, write_audio(tmp_path / name, phrase("video"), codec))
            for tab in (page, other):
                expect(tab.locator("#intent")).to_have_text("video")
                expect(tab.locator("#clip")).to_have_text(name)
        assert [url for url in page.asked if not url.startswith((address, "data:"))] == []


def test_an_old_answer_goes_and_the_microphone_works(address, tmp_path):
    video = write_audio(tmp_path / "video.wav", phrase("video"))
    with with_microphone(in_a_row(0.5, phrase("music"), 2)[0], tmp_path) as page:
        page.goto(address)
        intent = page.locator("#intent")

        def answered():
            page.locator("input[type=file]").set_input_files(video)
            expect(intent).to_have_text("video")

        answered()
        drop(page, write_files(tmp_path, {"notes.wav": "no sound"}) / "notes.wav")
        expect(intent).to_contain_text("not audio")
        answered()
        page.get_by_role("button", name="Clear").click()
        expect(intent).to_have_count(0)
        answered()
        page.get_by_role("button", name="Record").click()
        expect(intent).to_have_count(0)
        page.wait_for_timeout(3500)
        page.get_by_role("button", name="Stop").click()
        expect(intent).to_have_text("music")
        expect(page.locator("#clip")).to_contain_text("Recording at")
        page.get_by_role("button", name="Listen").click()
        expect(page.locator("#heard li b")).to_have_text(["music"])


def test_a_denied_microphone_says_what_to_do(address):
    with browser_page("--use-fake-device-for-media-stream", "--deny-permission-prompts") as page:
        page.goto(address)
        page.get_by_role("button", name="Record").click()
        expect(page.get_by_role("alert")).to_contain_text("microphone is blocked. Allow it")


def test_the_page_and_the_report_fit_a_phone(word_model, few_words, tmp_path):
    model = IntentModel.from_pretrained(word_model)
    model.settings.labels[:] = [label * 12 for label in model.settings.labels]
    model.save_pretrained(tmp_path / "model")
    evaluate(model, few_words, report=tmp_path / "report.html", with_audio=True)
    with app(tmp_path / "model") as address, browser_page() as page:
        page.set_viewport_size({"width": 390, "height": 800})
        page.goto(address)
        drop(page, write_audio(tmp_path / "a.wav", phrase("video")))
        expect(page.locator("#intent")).to_have_text("video" * 12)
        assert page.locator("#phones .chip").first.bounding_box()["height"] > 20
        assert fits_the_screen(page)
        page.goto((tmp_path / "report.html").as_uri())
        player = page.locator("audio").first.bounding_box()
        assert player["x"] + player["width"] <= 390 and fits_the_screen(page)


def test_teaching_from_nothing(tmp_path):
    takes, label = tmp_path / "takes", "音乐 & 'more'"
    with (
        app(tmp_path / "model", "--recordings", takes) as address,
        with_microphone(in_a_row(0.5, phrase("music"), 2)[0], tmp_path) as page,
    ):
        page.goto(address)
        for name in ("../out", label, "video"):
            page.get_by_label("A new command").fill(name)
            page.get_by_role("button", name="Add").click()
            expect(
                page.get_by_role("heading", name=name).or_(page.get_by_role("alert"))
            ).to_be_visible()
        music = page.locator(".command", has_text=label)
        record(page, music.get_by_role("button", name="Record a take"))
        with page.expect_response(
            lambda reply: "teach/take?" in reply.url and reply.request.method == "GET"
        ):
            music.get_by_role("button", name="Play 1").click()
        music.get_by_role("button", name="Delete").click()
        expect(music.get_by_role("button", name="Bring back")).to_be_visible()
        assert not list((takes / label).iterdir())
        music.get_by_role("button", name="Bring back").click()
        expect(music.get_by_role("button", name="Play 1")).to_be_visible()

        page.get_by_role("button", name="Train").click()
        expect(page.locator("progress")).to_be_visible()
        expect(page.locator("#stage")).to_have_text("Trained")
        drop(page, write_audio(tmp_path / "a.wav", phrase("music", 15_500)))
        expect(page.locator("#intent")).to_have_text(label)
        drop(page, missed := write_audio(tmp_path / "b.wav", phrase("video")))
        expect(page.locator("#intent")).to_have_text("Not understood")
        page.get_by_label("Misheard?").select_option("video")
        page.get_by_role("button", name="Keep as a take").click()
        expect(page.locator("#clip")).to_contain_text("is kept under video")
        assert [x.read_bytes() for x in (takes / "video").iterdir()] == [missed.read_bytes()]

        for origin in ({}, {"Origin": "http://127.0.0.1:1"}, {"Sec-Fetch-Site": "cross-site"}):
            assert post(address, b"", "/teach/label?label=x", **origin)[0] == 403
        path = f"/teach/move?label=video&name={quote('../../a.wav')}&restore=false"
        assert post(address, b"", path, Origin=address)[0] == 422
    assert sorted(x.name for x in takes.iterdir()) == [".deleted", "video", label]


@pytest.mark.parametrize(
    "label", ["..", "a/b", "a\\b", "/etc", "C:", ".hidden", "nul", "a\0", "", "x" * 300]
)
def test_a_label_cannot_lead_outside(tmp_path, label):
    with pytest.raises(PhonesluError):
        Takes(tmp_path / "takes").add_label(label)
    assert not any(tmp_path.iterdir())


def test_a_link_and_a_silent_take_are_refused(tmp_path):
    write_files(tmp_path, ["takes/on/notes.txt", "elsewhere/notes.txt"])
    (tmp_path / "takes" / "off").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(PhonesluError, match="leads outside"):
        Takes(tmp_path / "takes").add("off", SPEECH.read_bytes(), "a.ogg")
    with pytest.raises(PhonesluError, match="no speech"):
        Takes(tmp_path / "takes").add(
            "on", write_audio(tmp_path / "a.wav", np.zeros(9000)).read_bytes(), ""
        )


def test_teaching_loses_no_command_and_a_space_never_teaches(word_model, few_words, tmp_path):
    shutil.copytree(few_words / "train" / "music", tmp_path / "takes" / "music")
    teacher = Teacher(shutil.copytree(word_model, tmp_path / "model"), tmp_path / "takes")
    with pytest.raises(PhonesluError, match="would lose its commands 'navigation'"):
        teacher.train()
    with pytest.raises(PhonesluError, match="cannot teach"):
        serve(teacher, space=True)
