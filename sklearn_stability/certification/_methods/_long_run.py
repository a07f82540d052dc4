"""The long-run method: the mean error of a forecasting procedure, from its record."""

from sklearn_stability.bounds import Bound, long_run_bound
from sklearn_stability.certificate import Assumption
from sklearn_stability.certification._evidence._base import Evidence
from sklearn_stability.certification._evidence._record import RecordEvidence
from sklearn_stability.certification._methods._base import Method, Question
from sklearn_stability.certification._methods._derivation import Derivation
from sklearn_stability.certification._methods._held_out import derive_betting


class LongRun(Method):
    name = "long_run"
    needs = ()
    about = "errors"
    statement = (
        "The long-run theorem. The procedure's errors are declared to be stationary. A betting "
        "test on the observed errors rules out a long-run mean above C × U. The chance that it "
        "does so wrongly is at most δ₁."
    )
    measured_on = "the record's steps"

    def covers(self, evidence: Evidence) -> bool:
        return isinstance(evidence, RecordEvidence)

    def assumptions(self, evidence: RecordEvidence) -> tuple[Assumption, ...]:
        return evidence.declared

    def bound(self, evidence: RecordEvidence, question: Question) -> Bound:
        bound = long_run_bound(
            evidence.step_losses,
            evidence.largest_loss,
            question.delta,
            question.mixing,
            phases=question.phases,
            n_candidates=question.n_candidates,
        )
        return bound.with_parameters(about=self.about, **evidence.inputs)

    def derive(self, work: Derivation) -> None:
        derive_betting(work)
