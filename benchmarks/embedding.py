"""Our ESM-2 beside plain float32 `transformers`, and the other ways tried, on the same chains and checkpoint.

    python benchmarks/embedding.py TABLE MODEL RESIDUES

MODEL is a shipped model, such as esm-fast. Its accuracy is measured on each way's embeddings.
To stand in for a processor with only AVX2, set these, which hold torch to it; ONNX Runtime has no such switch:

    ONEDNN_MAX_CPU_ISA=AVX2 ATEN_CPU_CAPABILITY=avx2 MKL_ENABLE_INSTRUCTIONS=AVX2 FBGEMM_ENABLE_INSTRUCTIONS=AVX2
"""

import os
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import onnxruntime
import torch
from onnxruntime.quantization import quantize_dynamic
from transformers import AutoTokenizer, EsmModel

import rsaframe
from rsaframe.io.files import Source
from rsaframe.io.table import read_table
from rsaframe.parallel import cores
from rsaframe_plugins.esm import embedding, products
from rsaframe_plugins.esm.checkpoints import Checkpoint

warnings.simplefilter("ignore")
onnxruntime.disable_telemetry_events()
if only_avx2 := os.environ.get("ONEDNN_MAX_CPU_ISA") == "AVX2":
    patch.object(torch.cpu, "get_capabilities", return_value={"avx2": True}).start()
table, name, residues = sys.argv[1:]
chains, model = read_table(Source(table)), rsaframe.load(name)
chains = chains[: np.searchsorted(np.cumsum([len(chain) for chain in chains]), int(residues))]
size = model.pipeline.encoder.model
tokenizer = AutoTokenizer.from_pretrained(Checkpoint(size).folder)
plain = EsmModel.from_pretrained(Checkpoint(size).folder, add_pooling_layer=False).eval()


@torch.inference_mode()
def with_transformers(network, batch):
    return [network(**tokenizer(s, return_tensors="pt")).last_hidden_state[0, 1:-1].float().numpy() for s in batch]


def with_onnx(session, batch):
    return [session.run(None, {"tokens": tokenizer(s, return_tensors="np").input_ids})[0][0, 1:-1] for s in batch]


def ours(precision, batch):
    with patch.object(embedding, "_CACHE", **{"get.return_value": None}):
        return [entry["embedding"] for entry in embedding.LanguageModel(size, precision).analyse(batch)]


def onnx_sessions():
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cores()
    with tempfile.TemporaryDirectory() as folder:
        full, small = Path(folder, "float32.onnx"), Path(folder, "int8.onnx")
        example = tokenizer("MKV" * 20, return_tensors="pt").input_ids
        axes = {"tokens": {1: "length"}}
        torch.onnx.export(Exported().eval(), (example,), full, input_names=["tokens"], dynamic_axes=axes, dynamo=False)
        quantize_dynamic(full, small, op_types_to_quantize=["MatMul"], per_channel=True)
        return {path.stem: onnxruntime.InferenceSession(path, options) for path in (full, small)}


class Exported(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.network = EsmModel.from_pretrained(
            Checkpoint(size).folder, add_pooling_layer=False, attn_implementation="eager"
        )

    def forward(self, tokens):
        return self.network(input_ids=tokens).last_hidden_state


def accuracy(embeddings):
    with patch.object(type(model.pipeline.encoder), "unreduced", lambda _, own: [embeddings[c.sequence] for c in own]):
        predictions = model.predict_chains(chains)
    return model.pipeline.task.metrics(chains, predictions, np.ones((1, len(chains))))["accuracy"].item()


sessions = {} if only_avx2 else onnx_sessions()
precisions = dict.fromkeys(["float32", products.fastest_float(), *["int8"] * products.suits_int8()])
ways = {
    "transformers float32": partial(with_transformers, plain),
    "transformers int8": partial(with_transformers, torch.ao.quantization.quantize_dynamic(plain, {torch.nn.Linear})),
    **{f"ONNX Runtime {kind}": partial(with_onnx, session) for kind, session in sessions.items()},
    **{f"rsaframe {precision}": partial(ours, precision) for precision in precisions},
}
sequences, reference = [chain.sequence for chain in chains], None
for way, embed in ways.items():
    embed(["MKV" * 20])
    start = time.perf_counter()
    embedded = embed(sequences)
    rate = sum(map(len, chains)) / (time.perf_counter() - start)
    found = np.concatenate(embedded, dtype=np.float32)
    reference = found if reference is None else reference
    error = np.linalg.norm(found - reference) / np.linalg.norm(reference - reference.mean(axis=0))
    right = accuracy(dict(zip(sequences, embedded, strict=True)))
    print(f"{size} {way}: {rate:,.0f} residues/s, relative error {error:.3f}, accuracy {right:.2%}", flush=True)
