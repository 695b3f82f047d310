"""What each class's reviews are about, by BERTopic."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from reviewlens.trainer.audit.findings import Topic
from reviewlens.trainer.audit.labels import drawn
from reviewlens.trainer.corpus import Example, duplicate_key
from reviewlens.trainer.recipe import Pretrained
from reviewlens.trainer.vectors import bare_encoder, sentence_vectors

# Importing BERTopic gives OpenMP every core, whatever OMP_NUM_THREADS says, and torch then crawls
# on a busy machine. Leaving this block puts the count back.
with threadpool_limits(torch.get_num_threads(), "openmp"):
    from bertopic import BERTopic
    from bertopic.dimensionality import BaseDimensionalityReduction
    from bertopic.vectorizers import ClassTfidfTransformer

_MAX_TOPICS = 12
_TEXTS_FOR_A_TOPIC = 10
_WORDS = 6


def topics_by_class(
    classes: Mapping[str, Sequence[Example]], encoder: str, limit: int
) -> list[Topic]:
    """The topics of at most `limit` reviews of each class, the largest first."""
    chosen = {label: drawn(members, limit) for label, members in classes.items()}
    texts = [text for part in chosen.values() for text in part]
    [vectors] = sentence_vectors(
        bare_encoder(Pretrained(pretrained=encoder, pooling="mean")), texts
    )
    # HDBSCAN, the default, leaves some reviews in no topic, and so would skew the classes' shares.
    model = BERTopic(
        # For "english", BERTopic strips every letter outside ASCII.
        language="multilingual",
        top_n_words=_WORDS,
        umap_model=BaseDimensionalityReduction(),
        hdbscan_model=KMeans(min(_MAX_TOPICS, len(texts) // _TEXTS_FOR_A_TOPIC), random_state=0),
        vectorizer_model=CountVectorizer(preprocessor=duplicate_key, stop_words="english"),
        ctfidf_model=ClassTfidfTransformer(reduce_frequent_words=True),
    )
    assigned = np.array(model.fit_transform(texts, normalize(vectors.numpy()))[0])
    labels = np.repeat(list(chosen), [len(part) for part in chosen.values()])
    return [
        Topic(
            words=[word for word, _ in words if word],
            shares={label: np.mean(assigned[labels == label] == number) for label in classes},
        )
        for number, words in sorted(model.get_topics().items())
    ]
