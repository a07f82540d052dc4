"""References: the same kernel model, fitted again on the rows before each of some test blocks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from sklearn_stability._utils import FloatArray, IntArray
from sklearn_stability.certification._evidence._kernel import KernelEvidence
from sklearn_stability.certification._evidence._kernel_fit import KernelFit
from sklearn_stability.exceptions import CertificateError
from sklearn_stability.losses import Loss
from sklearn_stability.solvers import kernel_dot

N_BLOCKS = 5


@dataclass(frozen=True, eq=False)
class References:
    """The references of one fit, by how the fit differs from each."""

    #: Where each test block starts, and then where the last one ends.
    edges: IntArray
    #: The fit minus a reference. It has a column for each block, output after output.
    differences: KernelFit
    #: The same for a free intercept, and otherwise 0.
    intercept_changes: FloatArray

    @property
    def blocks(self) -> list[IntArray]:
        """The positions of each test block."""
        return [np.arange(start, stop) for start, stop in pairwise(self.edges.tolist())]

    def columns(self, output: int) -> range:
        """Return the columns that belong to an output."""
        n_blocks = len(self.edges) - 1
        return range(output * n_blocks, (output + 1) * n_blocks)

    def change(self, column: int) -> FloatArray:
        """Return the fit's value minus a reference's, at every row."""
        return np.asarray(self.differences.outputs[:, column] + self.intercept_changes[column])

    def losses(self, evidence: KernelEvidence, loss: Loss, output: int) -> list[FloatArray]:
        """Return each reference's losses on its own block, rounded up."""
        found = []
        for rows, column in zip(self.blocks, self.columns(output), strict=True):
            values = evidence.fit.outputs[rows, output] - self.change(column)[rows]
            error = 2 * (evidence.fit.output_error(output) + self.differences.output_error(column))
            losses = evidence.losses_of(loss, output, values, rows) + evidence.slope(loss) * error
            found.append(np.minimum(losses, evidence.cap(loss)))
        return found


def block_edges(n_rows: int, early_rows: int) -> IntArray:
    """Cut what follows the first quarter, and any early rows, into equal test blocks."""
    start = max(-(-n_rows // 4), early_rows)
    return start + np.arange(N_BLOCKS + 1, dtype=np.int64) * (n_rows - start) // N_BLOCKS


def references_of(evidence: KernelEvidence, early_rows: int = 0) -> References:
    """Return a fit's references, fitting them if this is their first use."""
    fit_references([evidence], early_rows)
    references: References = evidence.cache["references", early_rows]
    return references


def fit_references(evidences: Sequence[KernelEvidence], early_rows: int) -> None:
    """Keep references with fits that differ only in λ, sharing the solver's work among them."""
    pending = [item for item in evidences if ("references", early_rows) not in item.cache]
    if not pending:
        return
    first = pending[0]
    n_rows, edges = first.n_rows, block_edges(first.n_rows, early_rows)
    if np.any(np.diff(edges) < 1):
        raise CertificateError(
            f"The transfer method needs {N_BLOCKS} test rows or more after the first {edges[0]:,} "
            f"rows, but there are {n_rows:,} in all. Use more rows, or another method."
        )
    coefs = np.stack([np.repeat(item.fit.coef[:, :, None], N_BLOCKS, axis=2) for item in pending])
    changes = np.zeros((len(pending), first.n_outputs, N_BLOCKS))
    for block, stop in enumerate(edges[:-1].tolist()):
        for number, (coef, change) in enumerate(first.fit_first_rows(stop, pending)):
            coefs[number, :stop, :, block] -= coef.reshape(stop, -1)
            changes[number, :, block] = change
    coefs = coefs.reshape(len(pending), n_rows, -1)
    outputs = np.hsplit(kernel_dot(first.fit.gram, np.hstack(list(coefs))), len(pending))
    for item, coef, values, own_changes in zip(pending, coefs, outputs, changes, strict=True):
        differences = replace(item.fit, coef=coef, outputs=values)
        item.cache["references", early_rows] = References(edges, differences, own_changes.ravel())
