"""scikit-learn's parts are trusted to act on each row alone, so each installed one is tried."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.image import PatchExtractor
from sklearn.utils import all_estimators, get_tags

from sklearn_stability.certification import list_contents

pytestmark = pytest.mark.filterwarnings("ignore")

RANDOM = np.random.default_rng(0)
ROWS = 5 + RANDOM.uniform(size=(140, 4))
LABELS = (ROWS[:100, 0] + RANDOM.normal(0, 0.2, 100) > 5.5) + 1


def outputs(model, rows):
    found = (model.predict if hasattr(model, "predict") else model.transform)(rows.copy())
    return np.asarray(found.toarray() if sparse.issparse(found) else found, dtype=float)


def depends_on_its_batch(model):
    later = ROWS[100:].copy()
    if get_tags(model).input_tags.allow_nan:
        later[0], later[1, :2] = np.nan, np.nan
    together = outputs(model.fit(ROWS[:100].copy(), LABELS), later)[:8]
    alone = np.concatenate([outputs(model, row[None]) for row in later[:8]])
    return not np.allclose(together, alone, rtol=1e-5, atol=1e-6, equal_nan=True)


def test_every_part_that_depends_on_its_batch_is_treated_as_unverified():
    tried, dependent = [], {}
    for name, kind in all_estimators(["regressor", "classifier", "transformer"]):
        try:
            model = kind()
            if depends_on_its_batch(model):
                dependent[name] = list_contents(kind()).batch_dependent
        except (TypeError, ValueError, AttributeError, IndexError):  # it needs other input
            continue
        tried.append(name)
    assert len(tried) > 100
    assert "NMF" in dependent
    assert [name for name, flagged in dependent.items() if not flagged] == []


def test_random_patches_of_images_are_treated_as_unverified():
    step = PatchExtractor(patch_size=(1, 1), max_patches=1, random_state=0)
    images = ROWS.reshape(-1, 2, 2)
    alone = np.concatenate([step.transform(image[None]) for image in images])
    assert not np.array_equal(step.transform(images), alone)
    assert list_contents(step).batch_dependent == ["PatchExtractor"]
