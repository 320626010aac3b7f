"""`python -m semantic_f1_score` scores a small example."""

import semantic_f1_score as sf

if __name__ == "__main__":
    S = sf.Similarity([[1, 0.7, 0.1], [0.7, 1, 0.2], [0.1, 0.2, 1]], ["anger", "disgust", "joy"])
    y_true = [["anger", "disgust"], ["joy"], ["disgust"]]
    y_pred = [["anger"], ["joy"], ["anger"]]
    print(f"true       {y_true}\npredicted  {y_pred}\n\n{S}\n")
    print(f"hard F1      {sf.semantic_f1_score(y_true, y_pred):.6f}")
    print(f"semantic F1  {sf.semantic_f1_score(y_true, y_pred, S):.6f}")
