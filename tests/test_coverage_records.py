"""A quick, seeded version of benchmarks/coverage_records.py."""

import pytest
from coverage_records import CASES, fails, run

RUNS = {"gain": 40, "monitor": 80, "limit": 30, "long run": 100}


@pytest.mark.parametrize("case", CASES, ids=", ".join)
def test_the_answer_is_covered_and_its_control_is_not(case):
    misses, control = run(case, RUNS[case[0]])
    assert not fails(case, misses)
    assert fails(case, control)
