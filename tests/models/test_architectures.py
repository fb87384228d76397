import copy
import json

import pytest
import torch
from transformers import AutoModelForMaskedLM, BertConfig, BertForSequenceClassification

from hf_phoneslu import IntentModel, PhonesluError, evaluate, pretrain, train
from hf_phoneslu.models.architectures import new_classifier, new_config, new_language_model
from hf_phoneslu.models.checkpoint import load_start
from hf_phoneslu.models.packing import packed
from hf_phoneslu.tokenizer import PAD
from hf_phoneslu.training.trainer import seeded
from tests.helpers import SPEECH, assert_the_network_has_learnt, write_files


def random_batch(rows=7):
    lengths = torch.randint(2, 25, (rows, 1))
    mask = torch.arange(lengths.max()) < lengths
    return {"input_ids": torch.randint(5, 30, mask.shape).where(mask, PAD), "attention_mask": mask}


@pytest.mark.parametrize("kind", ["roberta", "masked", "bert"])
@pytest.mark.parametrize("rows", [1, 2, 9])
def test_packing_changes_no_loss_and_no_gradient(kind, rows):
    with seeded(rows):
        batch, labels = random_batch(rows), torch.randint(2, (rows,))
        if kind == "masked":
            model = new_language_model(new_config("roberta", None), 30)
            hidden = batch["attention_mask"] & (batch["input_ids"] % 2 == 0)
            labels = batch["input_ids"].where(hidden, -100)
        elif kind == "bert":
            config = BertConfig(vocab_size=30, hidden_size=24, num_hidden_layers=2)
            model = BertForSequenceClassification(config).eval()
        else:
            model = new_classifier(new_config("roberta", None), 30, ["a", "b"])

    def measured():
        loss = model(**batch, labels=labels).loss
        return loss, torch.autograd.grad(loss, list(model.parameters()))

    with packed(model):
        ours = measured()
    torch.testing.assert_close(ours, measured(), atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize("training", [False, True])
def test_padding_changes_no_answer_of_the_cnn_lstm(training):
    with seeded(0):
        model = new_classifier(new_config("cnn-lstm", None), 30, ["a", "b"]).train(training)
        batch = random_batch()
    twin, expected = copy.deepcopy(model), model(**batch).logits
    wider = {
        "input_ids": torch.nn.functional.pad(batch["input_ids"], (3, 8), value=9),
        "attention_mask": torch.nn.functional.pad(batch["attention_mask"], (3, 8)),
    }
    torch.testing.assert_close(twin(**wider).logits, expected)
    torch.testing.assert_close(twin.state_dict(), model.state_dict())
    if not training:
        alone = [model(ids[ids != PAD][None]).logits for ids in batch["input_ids"]]
        torch.testing.assert_close(torch.cat(alone), expected)


def test_the_paper_preset_has_the_papers_size():
    config = new_config("roberta", "paper")
    assert (config.num_hidden_layers, config.num_attention_heads) == (6, 12)
    assert (config.hidden_size, config.intermediate_size) == (768, 3072)


@pytest.mark.parametrize("arch", ["roberta", "cnn-lstm"])
def test_each_network_learns_from_audio_and_reloads(few_words, tmp_path, arch):
    trained = train(few_words, tmp_path / "m", arch=arch, steps=40)
    loaded = IntentModel.from_pretrained(tmp_path / "m")
    assert loaded.predict(SPEECH).scores == pytest.approx(trained.predict(SPEECH).scores, abs=1e-5)
    assert_the_network_has_learnt(tmp_path / "m", few_words)


@pytest.mark.parametrize("arch", ["roberta", "cnn-lstm"])
def test_pretraining_then_training_with_new_phones(cli, arch, phone_table, tmp_path):
    write_files(tmp_path, {"plain.csv": "phones\n" + "kʰ a i t ə ŋ\nʘ a ʘ i\n" * 20})
    flags = "--arch", arch, "--epochs", 30, "-o", tmp_path / "lm"
    assert cli("pretrain", tmp_path / "plain.csv", *flags).status == 0
    untrained = pretrain(tmp_path / "plain.csv", tmp_path / "brief", arch=arch, epochs=1)
    assert json.loads((tmp_path / "lm" / "phoneslu.json").read_text())["loss"] < untrained.loss / 2

    flags = "--from", tmp_path / "lm", "-o", tmp_path / "model"
    assert cli("train", phone_table, *flags, "--steps", 40).status == 0
    assert evaluate(tmp_path / "model", phone_table)["accuracy"] == 1
    before, after = load_start(tmp_path / "lm"), load_start(tmp_path / "model")
    assert before.vocabulary.items() < after.vocabulary.items()
    old, new = (s.model.get_input_embeddings().weight[s.vocabulary["ʘ"]] for s in (before, after))
    assert torch.cosine_similarity(old, new, dim=0) > 0.99

    other = "cnn-lstm" if arch == "roberta" else "roberta"
    assert f"is a {arch}, not" in cli("train", phone_table, *flags, "--arch", other).errors[0]
    assert "a language model, not a" in cli("predict", tmp_path / "lm", "--phones", "a").errors[0]


def test_pretraining_on_a_flat_folder_of_audio(recordings, tmp_path):
    assert pretrain(recordings / "music", tmp_path / "lm", epochs=1).utterances == 4
    _, report = AutoModelForMaskedLM.from_pretrained(tmp_path / "lm", output_loading_info=True)
    assert not report["missing_keys"]
    assert load_start(tmp_path / "lm").recognizer.startswith("builtin:")


def test_a_fine_tuned_model_takes_new_labels(phone_model, tmp_path):
    write_files(tmp_path, {"new.csv": "phones,label\n" + "ǂ a i,up\nǁ a i,down\n" * 4})
    model = train(tmp_path / "new.csv", tmp_path / "m", start_from=phone_model, steps=40)
    assert [model.predict_phones(f"{click} a i").intent for click in "ǂǁ"] == ["up", "down"]
    with pytest.raises(PhonesluError, match="not of the paper size"):
        train(tmp_path / "new.csv", tmp_path / "m", start_from=phone_model, preset="paper")
