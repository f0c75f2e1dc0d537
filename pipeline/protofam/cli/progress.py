"""Progress bars, for a terminal only."""

from typing import NoReturn

from tqdm import tqdm


class AlignmentProgressBar:
    """An `Aligner.on_progress` callback that shows each pass longer than half a second."""

    def __init__(self) -> None:
        self._bar: tqdm[NoReturn] | None = None

    def __call__(self, completed: int, total: int) -> None:
        if self._bar is None:
            self._bar = tqdm(desc="aligning", total=total, unit="cell", unit_scale=True, leave=False, delay=0.5)
        self._bar.update(completed - self._bar.n)
        if completed == total:
            self._bar.close()
            self._bar = None
