"""`push_to_hub`."""

import os
from pathlib import Path

from ..hub.contents import artifact
from ..hub.pushing import Upload, connect, push
from ..paper.publishing import reproduction_artifacts


def push_to_hub(
    folder: str | os.PathLike[str],
    repo_id: str,
    *,
    public: bool = False,
    with_evidence: bool = False,
    tokenizer_only: bool = False,
    space: bool = False,
    dry_run: bool = False,
    token: str | None = None,
) -> list[Upload]:
    """Publish what phoneslu saved in `folder`, and no other file that lies there.

    Without `public`, a new repo is private and a public one is refused. A dataset's acoustic
    evidence goes up only `with_evidence`. With `space`, a model goes up with its page.
    `dry_run` needs no token and no network.
    """
    api, repo_id = connect(repo_id, token, dry_run)
    whole = artifact(Path(folder).expanduser(), repo_id, tokenizer_only, space)
    parts = reproduction_artifacts(whole) if whole.kind == "reproduction" else [whole]
    return push(api, parts, public, with_evidence, dry_run)
