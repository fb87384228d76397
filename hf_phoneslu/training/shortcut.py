"""A linear read-out of the whole clip's evidence, added to RoBERTa's logits.

RoBERTa is the better judge of sentences, and this of single words with few examples. Its logits are
scaled by how well it predicts left-out rows, so it has a say only as far as it can be trusted.
"""

import torch
from torch.nn.functional import cross_entropy, one_hot

_PENALTY = 0.3  # for each feature
_SCALES = torch.logspace(0.5, 1.6, 23).tolist()


def best_scale(left_out: torch.Tensor, labels: torch.Tensor, scales: list[float]) -> float:
    """The factor that makes the best logits of the scores of left-out rows."""
    # Smoothing keeps the scale finite where no left-out row is wrong.
    smoothing = 1 / (len(labels) + 2)
    return min(
        scales, key=lambda s: cross_entropy(s * left_out, labels, label_smoothing=smoothing).item()
    )


def fit_shortcut(
    summaries: torch.Tensor, labels: torch.Tensor, label_count: int
) -> tuple[torch.Tensor, torch.Tensor]:
    """The weight and bias, by ridge regression."""
    deviation, mean = torch.std_mean(summaries, dim=0, correction=0)
    deviation += 1e-3
    features = (summaries - mean) / deviation
    targets = one_hot(labels, label_count).float()
    targets -= targets.mean(dim=0)

    gram = features.T @ features
    gram.diagonal().add_(_PENALTY * features.shape[1])
    lower = torch.linalg.cholesky(gram)
    weight = torch.cholesky_solve(features.T @ targets, lower)

    # Ridge gives each row's prediction without that row, at no further fit.
    solved = (
        torch.linalg.solve_triangular(lower, rows.T, upper=False) for rows in features.split(2048)
    )
    leverage = torch.cat([columns.square().sum(dim=0) for columns in solved])[:, None]
    left_out = (features @ weight - leverage * targets) / (1 - leverage)
    weight = best_scale(left_out, labels, _SCALES) * weight.T / deviation
    return weight.contiguous(), -weight @ mean
