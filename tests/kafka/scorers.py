"""The real scorer, with something done before each micro-batch."""

from reviewlens.modelkit.batching import Batcher


class Hindered:
    """`before(texts)` runs on the inference thread, and may wait or raise."""

    def __init__(self, scorer, before):
        def work(texts):
            before(texts)
            return scorer.score(texts)

        self.model = scorer.model
        self.submitted = []
        self._batcher = Batcher(work, size=1, wait=0)

    def submit(self, texts):
        self.submitted += texts
        return self._batcher.submit(texts)
