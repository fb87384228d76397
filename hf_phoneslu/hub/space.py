"""A Space that serves the page of `phoneslu app`."""

import shutil
from importlib import metadata
from pathlib import Path
from typing import Any

from ..artifacts.cards import space_card
from ..artifacts.folders import CARD, own_files

_PACKAGE = Path(__file__).parent.parent
_SCRIPT = """\
from hf_phoneslu import IntentModel
from hf_phoneslu.app.server import serve

serve(IntentModel.from_pretrained("model"), space=True)
"""


def write_space(folder: Path, model: Path, manifest: dict[str, Any]) -> None:
    """The package goes with the model, so the Space runs the code that it was tried with."""
    code = (
        path for pattern in ("*.py", "*.html", "*.js", "*.css") for path in _PACKAGE.rglob(pattern)
    )
    files = {f"hf_phoneslu/{path.relative_to(_PACKAGE).as_posix()}": path for path in code}
    for name, path in (files | {f"model/{n}": p for n, p in own_files(model).items()}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / name)
    lines = (line.partition(";") for line in metadata.requires("hf-phoneslu") or ())
    needs = [package for package, _, extra in lines if not extra or '"app"' in extra]
    (folder / "requirements.txt").write_text("\n".join(needs) + "\n")
    (folder / "app.py").write_text(_SCRIPT)
    (folder / CARD).write_bytes(space_card(manifest["labels"]))
