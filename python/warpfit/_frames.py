from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from warpfit import _core


def pandas() -> Any:
    try:
        import pandas as pd
    except ImportError as error:
        raise ImportError("to_pandas() needs pandas: pip install pandas") from error
    return pd


def _typed(values: list[Any]) -> Any:
    """Counts stay whole where some are unknown, which pandas would make floats of."""
    import numpy as np

    found = _core.masked(values)
    if found is None:
        return values
    kind, numbers, missing = found
    data, mask = np.frombuffer(numbers, np.int64), np.frombuffer(missing, bool)
    arrays = pandas().arrays
    return arrays.BooleanArray(data != 0, mask) if kind is bool else arrays.IntegerArray(data, mask)


def frame_of_columns(columns: Mapping[str, list[Any]]) -> Any:
    return pandas().DataFrame({name: _typed(values) for name, values in columns.items()})


def frame_of(
    records: Sequence[Mapping[str, Any]], if_empty: Sequence[str] = (), first: Sequence[str] = ()
) -> Any:
    columns = _core.transposed(list(records)) or {name: [] for name in if_empty}
    return frame_of_columns({name: columns[name] for name in first} | columns)
