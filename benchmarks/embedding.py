"""Our ESM-2 beside plain float32 `transformers`, and the other ways tried, on the same chains and checkpoint.

python benchmarks/embedding.py TABLE SIZE RESIDUES
"""

import sys
import time
import warnings

import numpy as np
import torch
from transformers import AutoTokenizer, EsmModel

from rsaframe.cache import transient
from rsaframe.io.files import Source
from rsaframe.io.table import read_table
from rsaframe_plugins.esm.checkpoints import Checkpoint
from rsaframe_plugins.esm.embedding import LanguageModel

table, size, residues = sys.argv[1:]
sequences = [chain.sequence for chain in read_table(Source(table))]
sequences = sequences[1 : np.searchsorted(np.cumsum([len(s) for s in sequences]), int(residues))]
tokenizer = AutoTokenizer.from_pretrained(Checkpoint(size).folder)
plain = EsmModel.from_pretrained(Checkpoint(size).folder, add_pooling_layer=False).eval()


@torch.inference_mode()
def with_transformers(model, batch):
    return [model(**tokenizer(s, return_tensors="pt")).last_hidden_state[0, 1:-1].float().numpy() for s in batch]


def ours(precision, batch):
    with transient():
        return [entry["embedding"] for entry in LanguageModel(size, precision).analyse(batch)]


with warnings.catch_warnings(action="ignore"):
    quantised = torch.ao.quantization.quantize_dynamic(plain, {torch.nn.Linear})
ways = {
    "transformers float32": lambda batch: with_transformers(plain, batch),
    "transformers int8": lambda batch: with_transformers(quantised, batch),
    "rsaframe float32": lambda batch: ours("float32", batch),
    "rsaframe bfloat16": lambda batch: ours("bfloat16", batch),
}
reference = None
for name, embed in ways.items():
    embed(["MKV" * 20])
    start = time.perf_counter()
    found = np.concatenate(embed(sequences), dtype=np.float32)
    rate = len(found) / (time.perf_counter() - start)
    reference = found if reference is None else reference
    error = np.linalg.norm(found - reference) / np.linalg.norm(reference - reference.mean(axis=0))
    print(f"{size} {name}: {rate:,.0f} residues/s, relative error {error:.3f}", flush=True)
