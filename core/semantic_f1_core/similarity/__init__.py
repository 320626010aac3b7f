"""Sources of label similarities. Each implements `Pairs.compute_block`.

- `pairs`: the `Pairs` protocol, the identity, and dense and sparse matrices
- `vectors`: cosine and distance kernels, in float64
- `cosines`: faster cosines in the precision of the vectors, for matching
- `expensive`: similarities whose distinct pairs are evaluated once, in a single call
- `ancestry`: similarities based on shared ancestors
- `hierarchy`: algorithms on the directed acyclic graph of a taxonomy
- `information`: information content of the nodes of a taxonomy
- `calibration`: default baseline and bandwidth of the vector kernels
- `association`: similarities based on label co-occurrence
- `derived`: transformations and combinations of other similarities
- `summary`: summary statistics and the closest pairs of a whole matrix
"""
