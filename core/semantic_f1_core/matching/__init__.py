"""Match the true and the predicted labels of each sample, which gives every label a credit.

- `best`: `match`, which selects a kernel and gives each label the credit of its best match
- `blocks`: groups samples by shape, for the kernel that looks up every label pair
- `ancestors` and `shared_nodes`: the shared-ancestor kernel, which looks up no pairs
- `match_indices`: the label that each credit comes from
- `assignment`: one-to-one matching, and the Hungarian baseline
- `credits`: the result of matching
"""
