"""Runs as records, for pandas and notebooks."""

import atexit
import math
import warnings
from os import PathLike
from typing import Any

from . import _native

_HEADINGS = {
    "run": "Run",
    "stage": "Stage",
    "event": "Event",
    "count": "Count",
    "time": "Time (s)",
    "time_ratio": "Max/min",
    "time_percent": "%T",
    "flop": "Flop",
    "messages": "Mess",
    "avg_len": "AvgLen",
    "reductions": "Reduct",
    "mflops": "Mflop/s",
}
_MOST_ROWS_SHOWN = 500


class Records(list[dict[str, Any]]):
    """A dict for each event in each stage, so `pandas.DataFrame(records)` is the table.

    The keys are the columns of `flopsheet show --format csv`. A figure that the source lacks is
    NaN. It prints as the report, and shows as a table in a notebook.
    """

    def __init__(self, records: list[dict[str, Any]], source: _native.Runs) -> None:
        super().__init__(records)
        self._source = source

    @property
    def runs(self) -> list[dict[str, Any]]:
        """All that was read of each run, totals and stages too, as in `show --format json`."""
        import json

        runs: list[dict[str, Any]] = json.loads(self._source.json())["runs"]
        return runs

    def __str__(self) -> str:
        return self._source.text()

    def __reduce__(self) -> tuple[object, ...]:
        return list, (list(self),)

    def _repr_html_(self) -> str:
        has_several_runs = len({record["run"] for record in self}) > 1
        keys = [key for key in _HEADINGS if key != "run" or has_several_runs]
        head = "".join(f"<th>{_HEADINGS[key]}</th>" for key in keys)
        rows = "".join(
            f"<tr>{''.join(_cell(record[key]) for key in keys)}</tr>\n"
            for record in self[:_MOST_ROWS_SHOWN]
        )
        more = len(self) - _MOST_ROWS_SHOWN
        rest = f"<p>{more} more rows</p>" if more > 0 else ""
        # The classes keep a notebook from typesetting a name between dollar signs.
        return (
            '<table class="tex2jax_ignore mathjax_ignore">'
            f"<thead><tr>{head}</tr></thead><tbody>\n{rows}</tbody></table>{rest}"
        )


def _cell(value: str | float) -> str:
    import html

    if isinstance(value, str):
        return f'<td style="text-align: left">{html.escape(value)}</td>'
    if math.isnan(value):
        return "<td>n/a</td>"
    is_whole = value % 1 == 0 and value < 1e9
    return f"<td>{value:,.0f}</td>" if is_whole else f"<td>{value:.4g}</td>"


def load(path: str | PathLike[str], *more: str | PathLike[str]) -> Records:
    """Reads whatever the `flopsheet` tool reads: our reports and PETSc's logs, in any format.

    A path is a file, a `.ranks` folder or a folder of runs. `FILE#2` picks a file's second run.
    Raises `OSError` if it can't be read, and `ValueError` if it holds no log. Warns of each part
    of a log that had to be left out.
    """
    # With FLOPSHEET_OPTIONS still set, a script that only reads a report would overwrite it.
    atexit.unregister(_native.drop_if_empty)
    atexit.register(_native.drop_if_empty)
    records, source = _native.load([path, *more])
    for note in source.notes():
        warnings.warn(note, stacklevel=2)
    return Records(records, source)
