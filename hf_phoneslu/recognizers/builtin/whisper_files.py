"""Where the encoder under a format 1 head comes from."""

from huggingface_hub import hf_hub_download

from ...artifacts.locating import hub_errors
from ...errors import explained

ENCODER_ID = "openai/whisper-base"
# Pinned, so that saved models keep their answers and a cached copy needs no network.
ENCODER_REVISION = "e37978b90ca9030d5170a5c07aadb050351a65bb"
WEIGHT_PREFIX = "model.encoder."


def fetch(file_name: str) -> str:
    with explained(
        f"{ENCODER_ID}: cannot fetch {file_name}, which models of format 1 need at first use",
        *hub_errors(),
    ):
        return hf_hub_download(ENCODER_ID, file_name, revision=ENCODER_REVISION)
