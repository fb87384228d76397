"""What goes up to the Hub, through the real client."""

import io
import json
import shutil
import socket

import pyarrow.parquet as pq
import pytest
from huggingface_hub import DatasetCard, ModelCard, constants

from hf_phoneslu import IntentModel, PhonesluError, push_to_hub, train
from hf_phoneslu.data.arrow import VOICE_COLUMNS
from tests.helpers import write_files
from tests.loopback_hub import TOKEN, Repo


def columns(repo):
    (table,) = (content for name, content in repo.files.items() if name.endswith(".parquet"))
    return pq.read_schema(io.BytesIO(table)).names


def test_only_the_models_own_files_go_up_and_in_private(cli, hub, audio_model, tmp_path):
    model = shutil.copytree(audio_model, tmp_path / "model")
    write_files(model, {".env": TOKEN, "training_args.bin": "", "clips/me.wav": "", "a.json": ""})
    listed = cli("push", model, "me/commands", "--dry-run")
    assert (listed.status, hub) == (0, {})

    assert cli("push", model, "me/commands").out == listed.out.replace("Would push", "Pushed")
    repo = hub["model", "me/commands"]
    assert repo.private
    assert set(repo.files) == {path.name for path in audio_model.iterdir()}
    assert all(name in listed.out for name in repo.files)
    for secret in (TOKEN, str(tmp_path.parent)):
        assert not any(secret.encode() in content for content in repo.files.values())
    assert 'from_pretrained("me/commands")' in repo.files["README.md"].decode()


def test_a_public_repo_needs_the_flag_each_time(cli, hub, phone_model):
    assert cli("push", phone_model, "open", "--public").status == 0
    repo = hub["model", "me/open"]
    assert (repo.private, len(repo.commits)) == (False, 2)
    (error,) = cli("push", phone_model, "me/open").errors
    assert "is public, so pushing to it needs --public" in error
    assert len(repo.commits) == 2

    assert IntentModel.from_pretrained(phone_model).push_to_hub("me/closed").endswith("/me/closed")
    assert "stays so" in cli("push", phone_model, "me/closed", "--public").err
    assert hub["model", "me/closed"].private


def test_evidence_goes_up_only_when_asked_for(cli, hub, audio_dataset, tmp_path):
    data = shutil.copytree(audio_dataset, tmp_path / "data")
    card = DatasetCard.load(data / "README.md")
    card.data.license, card.text = "cc0-1.0", card.text + "\nRecorded in our kitchen.\n"
    card.save(data / "README.md")

    cli("push", data, "me/phones", "--with-evidence")
    repo = hub["dataset", "me/phones"]
    whole = columns(repo)
    assert "evidence" in whole and b"can reveal a speaker's voice" in repo.files["README.md"]

    repo.commit(repo.files | {"notes.txt": b"mine"})
    assert cli("push", data, "me/phones").status == 0
    assert columns(repo) == [name for name in whole if name not in VOICE_COLUMNS]
    assert {*VOICE_COLUMNS} >= {"evidence", "frames", "posteriors"}
    assert "notes.txt" in repo.files
    card = DatasetCard(repo.files["README.md"].decode())
    assert (card.data.license, card.data.labels) == ("cc0-1.0", ["music", "weather"])
    assert "our kitchen" in card.text and "The cost is accuracy" in card.text
    assert "The column `evidence`" not in card.text
    assert not any(str(tmp_path.parent).encode() in content for content in repo.files.values())


def test_other_peoples_files_are_never_replaced(cli, hub, phone_model):
    hub["model", "me/bert"] = repo = Repo(private=True)
    repo.commit({"config.json": b"{}"})
    assert "did not push (config.json)" in cli("push", phone_model, "me/bert").errors[0]
    assert repo.files == {"config.json": b"{}"}


def test_a_manifest_cannot_name_a_file_outside_its_folder(hub, phone_model, tmp_path):
    model = shutil.copytree(phone_model, tmp_path / "model")
    manifest = json.loads((model / "phoneslu.json").read_bytes())
    manifest["files"]["../secret.txt"] = ""
    write_files(tmp_path, {"model/phoneslu.json": json.dumps(manifest), "secret.txt": "x"})
    with pytest.raises(PhonesluError, match="outside the folder"):
        push_to_hub(model, "me/commands")
    assert not hub


def test_each_obstacle_gets_one_line(cli, hub, phone_model, tmp_path, monkeypatch):
    def refusal(folder=phone_model, repo="me/commands"):
        result = cli("push", folder, repo)
        assert (result.status, result.err.count("\n"), hub) == (1, 1, {})
        return result.err

    assert "no such folder" in refusal(tmp_path / "gone")
    assert "has no phoneslu.json" in refusal(tmp_path)
    assert "not a repo id" in refusal(repo="a/b/c")
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    assert "Unauthorized" in refusal()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert "Connection refused" in refusal()
    monkeypatch.delenv("HF_TOKEN")
    monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(tmp_path / "no-token"))
    assert "hf auth login" in refusal()


def test_a_model_pushes_itself_and_not_what_has_replaced_it(hub, phone_table, tmp_path):
    train(phone_table, tmp_path / "model", steps=1)
    first = IntentModel.from_pretrained(tmp_path / "model")
    weights = (tmp_path / "model" / "model.safetensors").read_bytes()
    train(phone_table, tmp_path / "model", steps=1, seed=1)
    first.push_to_hub("me/commands")
    assert hub["model", "me/commands"].files["model.safetensors"] == weights


def test_labels_stay_text_in_the_card(tmp_path):
    labels = ["--- a: b #", "08", "1e3", "<img src=x> | [a](b) {{ 7*7 }}", "no", "www.a.b"]
    rows = "".join(f"a,{label}\n" for label in labels)
    write_files(tmp_path, {"t.csv": f"phones,label\n{rows * 2}"})
    model = train(tmp_path / "t.csv", tmp_path / "model", steps=1)
    card = ModelCard.load(tmp_path / "model" / "README.md")
    assert card.data.labels == model.intents == labels
    assert '- "08"\n- "1e3"\n' in (tmp_path / "model" / "README.md").read_text(encoding="utf-8")
    assert "| &#60;img src&#61;x&#62; &#124; &#91;a&#93;&#40;b&#41; &#123;&#123; 7" in card.text
    assert "| www&#46;a&#46;b |" in card.text
    accuracy = card.data.eval_results[0]
    assert (accuracy.metric_type, accuracy.dataset_split) == ("accuracy", "validation")
    assert accuracy.metric_value == pytest.approx(model.validation["accuracy"], abs=1e-4)


def test_the_hubs_own_reason_is_given_and_a_bad_card_makes_no_repo(cli, hub, phone_model, tmp_path):
    assert "needs a paid account" in cli("push", phone_model, "me/unpaid").errors[0]
    card = shutil.copytree(phone_model, tmp_path / "model") / "README.md"
    card.write_text(card.read_text().replace("---\n", "---\nlicense: mine\n", 1))
    assert "no such license" in cli("push", card.parent, "me/model").errors[0]
    assert not hub
