"""A peer engine. It runs in an environment of its own, because Optimum needs transformers 4.

It reads its set-up and then one request a line, and answers each with the seconds it took.
"""

import json
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from transformers import AutoModelForSequenceClassification, AutoTokenizer, logging, pipeline

BATCH_SIZE = 32


def onnx_runtime(folder, tokenizer, texts):
    from onnx import TensorProto
    from onnxruntime.quantization import quantize_dynamic
    from optimum.onnxruntime import (
        AutoOptimizationConfig,
        ORTModelForSequenceClassification,
        ORTOptimizer,
    )

    exported = ORTModelForSequenceClassification.from_pretrained(folder, export=True)
    fused = folder / "fused"
    ORTOptimizer.from_pretrained(exported).optimize(AutoOptimizationConfig.O3(), fused)
    # Optimum's own quantizer cannot pass this option, and without it fails on a fused graph.
    options = {"DefaultTensorType": TensorProto.FLOAT}
    quantize_dynamic(fused / "model_optimized.onnx", fused / "int8.onnx", extra_options=options)
    return ORTModelForSequenceClassification.from_pretrained(fused, file_name="int8.onnx")


def openvino(folder, tokenizer, texts):
    from datasets import Dataset
    from optimum.intel import (
        OVConfig,
        OVModelForSequenceClassification,
        OVQuantizationConfig,
        OVQuantizer,
    )

    exported = OVModelForSequenceClassification.from_pretrained(folder, export=True)
    samples = tokenizer(texts, padding="max_length", truncation=True, max_length=64)
    OVQuantizer.from_pretrained(exported).quantize(
        calibration_dataset=Dataset.from_dict(dict(samples)),
        ov_config=OVConfig(quantization_config=OVQuantizationConfig()),
        save_directory=folder / "int8",
    )
    return OVModelForSequenceClassification.from_pretrained(folder / "int8")


def transformers_with_shap(folder, tokenizer, texts):
    import shap

    return shap.Explainer(pipeline("text-classification", str(folder), top_k=None))


ENGINES = {"onnxruntime": onnx_runtime, "openvino": openvino, "shap": transformers_with_shap}


def build(engine, encoder, folder, texts):
    """The bundle's encoder as published, cut to the same layers, under a stock classifier."""
    tokenizer = AutoTokenizer.from_pretrained(encoder["pretrained"])
    model = AutoModelForSequenceClassification.from_pretrained(
        encoder["pretrained"], **encoder["config"]
    )
    tokenizer.save_pretrained(folder)
    model.save_pretrained(folder)
    return tokenizer, ENGINES[engine](folder, tokenizer, texts)


def score(tokenizer, model, texts, window):
    """Long texts are read whole, in windows of the bundle's size."""
    for start in range(0, len(texts), BATCH_SIZE):
        batch = tokenizer(
            texts[start : start + BATCH_SIZE],
            padding=True,
            truncation=True,
            max_length=window,
            return_overflowing_tokens=True,
            return_tensors="np",
        )
        del batch["overflow_to_sample_mapping"]
        # The windows that overflow ride along with their batch, up to twice its size.
        for row in range(0, len(batch["input_ids"]), 2 * BATCH_SIZE):
            model(**{name: rows[row : row + 2 * BATCH_SIZE] for name, rows in batch.items()})


def main():
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # The libraries print to standard output.
    os.environ |= {"CI": "true", "NNCF_CI": "1"}  # OpenVINO then sends no telemetry.
    logging.set_verbosity_error()
    setup = json.loads(input())
    with TemporaryDirectory() as root:
        models = [
            build(setup["engine"], encoder, Path(root, str(number)), setup["texts"])
            for number, encoder in enumerate(setup["encoders"])
        ]
        for line in sys.stdin:
            texts, start = json.loads(line), time.perf_counter()
            for tokenizer, model in models:
                if setup["engine"] == "shap":
                    model(texts, silent=True)
                else:
                    score(tokenizer, model, texts, setup["window"])
            print(time.perf_counter() - start, file=answers)


if __name__ == "__main__":
    main()
