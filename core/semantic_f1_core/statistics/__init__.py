"""Confidence intervals, significance tests, baselines and inter-annotator agreement.

A *cluster* is a set of samples that were drawn together. By default each sample is its own cluster.

- `jackknife`: the variance of a score
- `inference`: confidence intervals, the t test and the correction for multiple comparisons
- `permutation`: the paired permutation test of two systems
- `estimates`: a system's scores with their uncertainty, and the difference of two systems
- `ranks`: ranks from pairwise p-values
- `baselines`: scores of predictors that ignore their input
- `agreement` and `alpha`: inter-annotator agreement
"""
