"""A quick, seeded version of benchmarks/coverage_centre.py."""

import numpy as np
from coverage_centre import CASES, RISK, run
from coverage_study import misses_too_often


def test_a_picked_centre_is_covered_but_not_by_the_midpoint_s_margin():
    bound, _, control = run(CASES["SVR"], 80)
    assert not misses_too_often(bound < RISK)
    assert misses_too_often(control < RISK)
    assert np.median(bound) < RISK + 0.21
