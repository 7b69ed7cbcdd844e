"""pandas' read_csv, at its defaults."""

import time

import pandas as pd


def version() -> str:
    return str(pd.__version__)


def read(path: str) -> dict[str, object]:
    start = time.perf_counter()
    frame = pd.read_csv(path)
    return {"seconds": time.perf_counter() - start, "rows": len(frame)}
