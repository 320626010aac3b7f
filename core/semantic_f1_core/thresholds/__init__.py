"""Scores as a function of the decision threshold.

A *candidate* is a label that has a score in a sample. It is predicted if that score is at least
the threshold.

- `gains`: what each candidate adds to the credits of its sample
- `cumulative_counts` and `candidates`: the sums of each unit after each candidate
- `curves`: the score at every threshold
- `at_k`: the score of the k highest-ranked labels
- `cafa`: F-max and S-min
- `candidate_graph` and `tuning`: the thresholds that maximize a score
"""
