"""Run the docs' blocks for other libraries, and check the records against their own errors.

These need the interop extra: python -m pytest --noconftest tests/interop/test_backtests.py
"""

import re
from pathlib import Path

import numpy as np
import pytest

PAGE = Path(__file__).parents[2] / "docs" / "record-inputs.md"
BLOCK = re.compile(r"^<!-- interop -->\n```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


def run_block(library):
    blocks, names = BLOCK.findall(PAGE.read_text(encoding="utf-8")), {}
    assert len(blocks) == 3
    for block in (blocks[0], *(block for block in blocks if f"from {library}" in block)):
        exec(block, names)
    return names


def mean_error(record, forecast):
    columns = record.to_columns()
    return np.abs(columns["y"] - columns[forecast]).mean()


def test_skforecast_s_back_test_is_read_with_its_issue_times():
    names = run_block("skforecast")
    record = names["record"]
    assert (record.n_rows, record.n_steps, record.lag) == (600, 200, 1)
    assert mean_error(record, "pred") == pytest.approx(names["metric"].iloc[0, 0])
    assert record.to_columns()["cutoff"][0] == names["sales"].index[199]
    assert names["gain"].proved


def test_mlforecast_s_cross_validation_is_read_as_it_is():
    names = run_block("mlforecast")
    record, table = names["record"], names["backtest"]
    assert record.forecasts == ("Ridge", "naive")
    assert (record.n_rows, record.n_steps, record.lag) == (300, 100, 2)
    assert mean_error(record, "Ridge") == pytest.approx((table.y - table.Ridge).abs().mean())
    assert names["gain"].proved
