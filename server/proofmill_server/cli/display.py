"""What the commands draw with rich: messages, tables and progress bars."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from proofmill._core.progress import Stage, reporting_to

# No markup: names and paths come from users.
_out = Console(markup=False, highlight=False, emoji=False)
_err = Console(markup=False, highlight=False, emoji=False, stderr=True)

_UPLOAD_STAGES = "hashing", "sending", "checking"


def say(label: str, message: str, style: str) -> None:
    """Prints a line on standard error. The style is that of its label or, if it has none, of the whole line."""
    text = _printable(message)
    _err.print(Text.assemble((label, style), text) if label else Text(text, style), soft_wrap=True)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> Table:
    """Returns a table. A heading that starts with > marks a right-aligned column, and None shows as a dash."""
    columns = [Column(h.lstrip(">"), justify="right" if h[0] == ">" else "left", overflow="fold") for h in headings]
    made = Table(*columns, title=title, title_justify="left", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        made.add_row(*("-" if cell is None else _printable(str(cell)) for cell in row))
    return made


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    show(table(headings, rows, title))


def show(view: RenderableType) -> None:
    (_out if _out.is_terminal else Console(markup=False, highlight=False, emoji=False, width=240)).print(view)


@contextmanager
def live() -> Iterator[Callable[[RenderableType], None]]:
    """Yields a function that shows a view: in place of the last one on a terminal, and after it elsewhere."""
    if not _out.is_terminal:
        yield show
        return
    with Live(console=_out, auto_refresh=False) as display:
        yield lambda view: display.update(view, refresh=True)


@contextmanager
def progress_bar(description: str, steps: int | None = None) -> Iterator[Callable[[], None]]:
    """Shows a progress bar on a terminal, and yields a function to call after each step."""
    with _progress() as progress:
        task = progress.add_task(description, total=steps)
        yield lambda: progress.advance(task)


@contextmanager
def uploading() -> Iterator[None]:
    """Shows, on a terminal, the stage and percent of the upload that the block makes."""
    with _progress() as progress:
        bars = {stage: progress.add_task(stage.capitalize(), total=None, visible=False) for stage in _UPLOAD_STAGES}

        def show_stage(stage: Stage, done: int, total: int) -> None:
            is_new = not progress.tasks[bars[stage]].visible
            progress.update(bars[stage], completed=done, total=total, visible=True, refresh=is_new)
            if stage == "sending" and done == total:  # the service does not say how far its checks have come
                progress.update(bars["checking"], visible=True, refresh=True)

        with reporting_to(show_stage):
            yield


def _progress() -> Progress:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    return Progress(*columns, console=_err, transient=True, redirect_stdout=False, disable=not _err.is_terminal)


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
