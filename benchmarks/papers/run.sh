#!/bin/sh
# Continues the runs in this folder, at the settings that two cores allow, and updates the docs.
# Usage, from the repository's root: benchmarks/papers/run.sh DATA
set -eu
data=${1:?give the folder of labelled reviews}
out=benchmarks/papers

study() {
    reviewlens study "$@" --data "$data" --out $out --frozen-embeddings
    reviewlens study report --out $out --into docs/papers.md
}

study complexity --epochs 3
# The two fine-tuned Turkish BERTs are left out: with a stand-in they would only repeat `mbert`.
study usefulness --epochs 2 \
    --stand-in dbmdz/bert-base-turkish-cased=google-bert/bert-base-multilingual-cased \
    --only tfidf --only xlmr-lr --only bert-lr --only xlmr-svm --only bert-svm \
    --only xlmr --only distilroberta --only mbert --only concat \
    --only weighted-sum --only attention --only roberta
