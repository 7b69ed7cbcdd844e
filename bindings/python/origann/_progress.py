"""A progress bar on standard error."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress

from origann._errors import UndefinedError

WIDTH = 20
SECONDS_BETWEEN_UPDATES = 0.2
METRICS = ("loss", "validation_loss", "validation_accuracy")


class ProgressBar:
    def __init__(self, get_value: Callable[[str], float]) -> None:
        self.get_value = get_value
        self.next_update = 0.0
        self.max_length = 0

    def update(self) -> None:
        if time.monotonic() >= self.next_update:
            self.draw("")
            self.next_update = time.monotonic() + SECONDS_BETWEEN_UPDATES

    def draw(self, end: str) -> None:
        get_value = self.get_value
        epoch, epochs = get_value("epoch"), get_value("epochs")
        filled = int(WIDTH * max(epoch / epochs, get_value("step") / max(get_value("steps"), 1)))
        line = f"[{'#' * filled:<{WIDTH}}] epoch {epoch:.0f}/{epochs:.0f}"
        for metric in METRICS:
            with suppress(UndefinedError):
                line += f"  {metric.replace('validation_', 'val ')} {get_value(metric):.4g}"
        self.max_length = max(self.max_length, len(line))
        print(f"\r{line:<{self.max_length}}", end=end, file=sys.stderr, flush=True)
