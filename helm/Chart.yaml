apiVersion: v2
name: reviewlens
description: Scores product reviews from Kafka, with the SHAP terms that say why.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
