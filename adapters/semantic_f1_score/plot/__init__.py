"""Plots, with matplotlib. Each draws on `ax`, or on a new figure, and returns the axes."""

from semantic_f1_score._libraries import import_optional

import_optional("matplotlib")

from semantic_f1_score.plot._heatmaps import matrix, partial_credit
from semantic_f1_score.plot._leaderboard import leaderboard
from semantic_f1_score.plot._precision_recall import precision_recall
from semantic_f1_score.plot._sensitivity import sensitivity

__all__ = ["leaderboard", "matrix", "partial_credit", "precision_recall", "sensitivity"]
