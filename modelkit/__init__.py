"""Texts in, scores and SHAP terms out, on ONNX Runtime."""
