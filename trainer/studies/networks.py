"""The complexity paper's small networks on frozen vectors: an MLP, and two on a kNN graph."""

from unittest.mock import patch

import numpy as np
import torch
from sklearn.neighbors import NearestNeighbors
from torch import Tensor, nn

from reviewlens.modelkit.verdicts import Floats
from reviewlens.trainer.measures import macro_f1
from reviewlens.trainer.studies.folds import Fold, Sample
from reviewlens.trainer.studies.results import Outcome

# On import, PyTorch Geometric 2.8 passes two classes that we never use to `torch.jit.script`,
# which torch 2.16 no longer has.
with patch.object(torch.jit, "script", lambda unscripted: unscripted, create=True):
    from torch_geometric.nn import MLP, GCNConv, Sequential, TransformerConv

_NEIGHBOURS = 10
_WIDTH = 128
_HEADS = 4
_DROPOUT = 0.3
_EPOCHS = 60
_RATE = 3e-3


def knn_edges(vectors: Floats, fold: Fold) -> Tensor:
    """Edges to every review from its nearest training reviews. None leaves a held-out review, so
    that not even its text bears on the fit."""
    index = NearestNeighbors(n_neighbors=_NEIGHBOURS + 1, metric="cosine").fit(vectors[fold.train])
    pairs = [
        (source, target)
        for target, nearest in enumerate(fold.train[index.kneighbors(vectors)[1]])
        for source in nearest[nearest != target][:_NEIGHBOURS]
    ]
    return torch.tensor(pairs).T


def fit_network(kind: str, vectors: Floats, sample: Sample, fold: Fold) -> Outcome:
    """Train on the whole fold at once, and keep the epoch with the best validation F1."""
    torch.manual_seed(0)
    network = _network(kind, vectors.shape[1])
    inputs = torch.tensor(vectors).float(), knn_edges(vectors, fold)
    labels = torch.tensor(sample.labels)
    criterion = nn.CrossEntropyLoss(1 / labels[fold.train].bincount())
    optimizer = torch.optim.AdamW(network.parameters(), _RATE)
    f1s, scores = [], []
    for _ in range(_EPOCHS):
        loss = criterion(network.train()(*inputs)[fold.train], labels[fold.train])
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        with torch.no_grad():
            logits = network.eval()(*inputs)
        predicted = logits[fold.validation].argmax(dim=1).numpy()
        f1s.append(macro_f1(sample.labels[fold.validation], predicted))
        scores.append(logits[fold.held_out].softmax(dim=1)[:, 1].tolist())
    best = int(np.argmax(f1s))
    return Outcome(scores=scores[best], chosen={"epoch": best + 1})


def _network(kind: str, width: int) -> nn.Module:
    layers: list[object]
    if kind == "mlp":
        layers = [(MLP([width, _WIDTH, 2], dropout=_DROPOUT, norm=None), "x -> x")]
    else:
        first, second = (
            (GCNConv(width, _WIDTH), GCNConv(_WIDTH, 2))
            if kind == "gcn"
            else (TransformerConv(width, _WIDTH // _HEADS, _HEADS), TransformerConv(_WIDTH, 2))
        )
        layers = [
            (first, "x, edges -> x"),
            nn.ReLU(),
            nn.Dropout(_DROPOUT),
            (second, "x, edges -> x"),
        ]
    network: nn.Module = Sequential("x, edges", layers)
    return network
