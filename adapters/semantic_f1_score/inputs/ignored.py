"""True labels together with labels that are excluded from their samples."""

from __future__ import annotations

from collections.abc import Callable
from typing import Self

from attrs import evolve, frozen

from semantic_f1_score._libraries import call_uncompiled
from semantic_f1_score.inputs.base import Form, LabelsLike, map_wrapped_data


@frozen(eq=False, repr=False)
class Ignoring(Form):
    """The result of `ignoring`. `ignored` is a second argument, in any format."""

    ignored: object

    def _map_wrapped_data(self, function: Callable[[object], object]) -> Self:
        """Apply `function` to the data of both arguments."""
        return evolve(
            self,
            data=map_wrapped_data(self.data, function),
            ignored=map_wrapped_data(self.ignored, function),
        )


def ignoring(y_true: LabelsLike, unjudged: LabelsLike) -> Form:
    """Exclude the ignored labels of each sample from both its true and its predicted labels.

    The labels are removed after scores are binarized and ancestors are added. An ignored label is
    neither a true positive nor a false positive, and gives no credit to other labels.

    Parameters
    ----------
    y_true : array-like, sparse matrix, frame or Form of length n_samples
        True labels, in any format that `semantic_f1_score` accepts.
    unjudged : array-like, sparse matrix, frame or Form of length n_samples
        Ignored labels of each sample, in any format that `y_true` accepts. In a frame function, the
        column that contains them.

    Returns
    -------
    form : Form
        Wrapped `y_true`, accepted wherever true labels are.

    Examples
    --------
    >>> sf.semantic_f1_score(sf.ignoring([["a"]], [["b"]]), [["a", "b"]])
    1.0
    """
    return call_uncompiled(Ignoring, y_true, unjudged)


def split_off_ignored_labels(argument: object) -> tuple[object, list[object]]:
    """Return `argument` without `Ignoring` wrappers, and the arguments that those hold.

    Labels are excluded last, wherever the wrapper stands among others.
    """
    if not isinstance(argument, Form):
        return argument, []
    inner, ignored = split_off_ignored_labels(argument.data)
    if isinstance(argument, Ignoring):
        return inner, [*ignored, argument.ignored]
    if not ignored:
        return argument, []
    return evolve(argument, data=inner), ignored
