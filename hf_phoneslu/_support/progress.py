"""Progress bars: one for long work, and none of the libraries' own for work that takes no time."""

from collections.abc import Iterator
from contextlib import contextmanager

from tqdm.auto import tqdm

from . import ranks


def progress_bar(title: str, unit: str, total: int | None = None) -> tqdm:
    hidden = {} if ranks.is_main() else {"disable": True}
    return tqdm(desc=title, unit=unit, total=total, **hidden)


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """It draws a bar for each set of weights that it reads or writes, and lists any new ones."""
    from transformers.utils import logging

    hook = logging.set_tqdm_hook(lambda bar, args, rest: bar(*args, **rest | {"disable": True}))
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_tqdm_hook(hook)
        logging.set_verbosity(verbosity)


@contextmanager
def quiet_datasets() -> Iterator[None]:
    import datasets

    drawing = not datasets.are_progress_bars_disabled()
    datasets.disable_progress_bars()
    try:
        yield
    finally:
        if drawing:
            datasets.enable_progress_bars()
