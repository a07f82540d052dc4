"""The four questions that open every report."""

from collections.abc import Sequence

from sklearn_stability.report._blocks import Answer

QUESTIONS = {
    "expected_error": "How large is the expected error?",
    "gain": "Is it really better than the baseline?",
    "error_limit": "What error can we promise for the next period?",
    "monitor": "Has it gone bad?",
}
#: What each question takes when there is a record, and the arguments that supply it.
_LACKING = {
    "expected_error": (
        "This needs a certified model, or a declaration of how long the errors stay dependent.",
        "record.report(..., model=model_report(...)), or record.report(..., mixing=...)",
    ),
    "gain": (
        "No baseline was named. Name one or more to compare with, such as the last known value.",
        'record.with_naive().report(..., over="naive")',
    ),
    "error_limit": (
        "No period was named. Say how long a period the promise should cover, such as a week.",
        "record.report(..., window=...)",
    ),
    "monitor": (
        "No limit was set. Agree on the largest acceptable error without looking at these errors: "
        "take it from a requirement, or from an earlier period.",
        "record.report(..., limit=...)",
    ),
}
_WITHOUT_RECORD = {
    "gain": ("and a baseline's forecasts for the same times", "over"),
    "error_limit": ("and the length of the period", "window"),
    "monitor": ("and a limit that was set in advance", "limit"),
}


def title_of(question: str) -> str:
    """Return a question with its number."""
    return f"{list(QUESTIONS).index(question) + 1}. {QUESTIONS[question]}"


def unanswered(question: str, reason: str, code: str, warnings: Sequence[str] = ()) -> Answer:
    """Say why there is no answer, and how to get one."""
    title = title_of(question)
    return Answer(title, "not answered", "none", "Not answered.", reason, "", warnings, code)


def not_asked(question: str) -> Answer:
    """Return the entry for a question that a record's report was given no arguments for."""
    return unanswered(question, *_LACKING[question])


def without_record() -> list[Answer]:
    """Return the entries for the questions that a model alone cannot answer."""
    return [
        unanswered(
            question,
            f"This needs a record of the model's forecasts, {needs}.",
            f"walk_forward(...).report(..., {argument}=..., model=this_report)",
        )
        for question, (needs, argument) in _WITHOUT_RECORD.items()
    ]
