#!/bin/sh
# Makes the runs in this folder, at the settings that two cores allow, and updates the docs.
# Usage, from the repository's root: benchmarks/papers/run.sh DATA
set -eu
data=${1:?give the folder of labelled reviews}
out=benchmarks/papers
berturk=dbmdz/bert-base-turkish-cased
mbert=google-bert/bert-base-multilingual-cased
minilm=sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2

study() {
    reviewlens study "$@" --data "$data" --out $out --frozen-embeddings
    reviewlens study report --out $out --into docs/papers.md
}

study complexity --epochs 3
study usefulness --epochs 2 --only xlmr --only mbert
# With multilingual BERT standing in, these two would only repeat `mbert`.
study usefulness --epochs 1 --only turkish-bert --only turkish-bert-222 \
    --stand-in $berturk=distilbert/distilbert-base-multilingual-cased \
    --stand-in dbmdz/bert-base-turkish-128k-cased=$minilm
study usefulness --epochs 1 --stand-in $berturk=$mbert
