"""ESM-2's forward pass (Lin et al. 2023).

It is written out here, and tested against `transformers`, for three things that library does not offer: chains
packed end to end with no padding, int8 or bfloat16 products around a float32 residual stream, and a contact map
summed layer by layer, where keeping every attention map of the largest model would take over 10 GB.
"""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

from rsaframe.arrays import Floats
from rsaframe.parallel import cores, thread_map

from .products import Int8Product, Product, fastest_float

T = TypeVar("T")
R = TypeVar("R")

_MASKED_IN_TRAINING = 0.15 * 0.8  # the model expects its inputs scaled down by this share
_MOST_AT_ONCE = 8  # more threads would queue for Python's lock


def side_by_side(function: Callable[[T], R], batches: Sequence[T]) -> list[R]:
    """Cores do more on a batch each than on one together, if there are batches enough to keep them busy."""
    before = torch.get_num_threads()
    threads = min(before, cores())
    most = 1 if torch.cuda.is_available() else max(1, min(_MOST_AT_ONCE, len(batches) // 2))
    at_once = next(count for count in range(most, 0, -1) if threads % count == 0)
    torch.set_num_threads(threads // at_once)
    try:
        return thread_map(function, batches, at_once=at_once)
    finally:
        torch.set_num_threads(before)


class Network:
    def __init__(self, folder: Path, precision: str) -> None:
        config = json.loads((folder / "config.json").read_text())
        self._heads, self._width = config["num_attention_heads"], config["hidden_size"]
        self._epsilon = config["layer_norm_eps"]
        self._tokens = {token: k for k, token in enumerate((folder / "vocab.txt").read_text().split())}
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._dtype = getattr(torch, fastest_float() if precision == "int8" else precision)
        kind = Int8Product if precision == "int8" else Product
        with safe_open(folder / "model.safetensors", "pt", backend="pread") as file:
            # transformers saves a layer norm's parameters under either pair of names.
            unread = {
                name.removeprefix("esm.").replace(".gamma", ".weight").replace(".beta", ".bias"): name
                for name in file.keys()  # noqa: SIM118  (not a mapping)
                if name.startswith("esm.")
            }

            def read(name: str) -> Tensor:
                tensor: Tensor = file.get_tensor(unread.pop(name))
                return tensor.to(self._device, torch.float32)

            def product(*parts: str, negative: int = 128) -> Product:
                weight, bias = (torch.cat([read(f"{part}.{end}") for part in parts]) for end in ("weight", "bias"))
                return kind(weight, bias.to(self._dtype), negative)

            self._layers = [
                (
                    product(*(f"{layer}.attention.self.{part}" for part in ("query", "key", "value"))),
                    product(f"{layer}.attention.output.dense"),
                    product(f"{layer}.intermediate.dense"),
                    product(f"{layer}.output.dense", negative=32),  # GELU gives nothing under -0.17
                )
                for layer in (f"encoder.layer.{k}" for k in range(config["num_hidden_layers"]))
            ]
            self._weights = {name: read(name) for name in list(unread)}

    @torch.inference_mode()
    def run(self, sequences: Sequence[str], *, contacts: bool) -> list[tuple[Floats, Floats | None]]:
        """For each sequence its (L, width) embedding and, on request, its (L, L) contact probabilities."""
        lengths = [len(sequence) + 2 for sequence in sequences]
        letters = [token for sequence in sequences for token in ("<cls>", *sequence, "<eos>")]
        tokens = torch.tensor([self._tokens.get(t, self._tokens["X"]) for t in letters], device=self._device)
        x = self._weights["embeddings.word_embeddings.weight"][tokens] * (1 - _MASKED_IN_TRAINING)
        size = self._width // self._heads
        frequencies = next(tensor for name, tensor in self._weights.items() if name.endswith("inv_freq")).cpu()
        angles = torch.cat([torch.arange(n) for n in lengths])[:, None, None] * frequencies
        cos = torch.cat([angles.cos(), angles.cos()], -1).to(self._device, self._dtype)
        sin = torch.cat([-angles.sin(), angles.sin()], -1).to(self._device, self._dtype)
        logits = [x.new_zeros(n - 2, n - 2) if contacts else None for n in lengths]

        for layer, (project, mix, widen, narrow) in enumerate(self._layers):
            name = f"encoder.layer.{layer}."
            q, k, v = project(self._norm(x, name + "attention.LayerNorm")).view(len(x), 3, self._heads, size).unbind(1)
            q, k = (torch.addcmul(t * cos, t.roll(size // 2, -1), sin) for t in (q, k))
            chains = zip(*(t.transpose(0, 1).split_with_sizes(lengths, 1) for t in (q, k, v)), logits, strict=True)
            attended = torch.cat([self._attend(layer, *chain).transpose(0, 1) for chain in chains])
            x += mix(attended.flatten(1))
            x += narrow(functional.gelu(widen(self._norm(x, name + "LayerNorm"))))

        bias = self._weights["contact_head.regression.bias"]
        embeddings = self._norm(x, "encoder.emb_layer_norm_after").cpu().split_with_sizes(lengths)
        return [
            (
                embedding[1:-1].numpy(),
                None if half is None else (half + half.T + bias).sigmoid().cpu().numpy(),
            )
            for embedding, half in zip(embeddings, logits, strict=True)
        ]

    def _attend(self, layer: int, q: Tensor, k: Tensor, v: Tensor, logits: Tensor | None) -> Tensor:
        """Attention within one chain; adds this layer's share to one triangle's worth of contact logits."""
        if logits is not None:
            attention = torch.softmax((q.float() * q.shape[-1] ** -0.5) @ k.float().transpose(1, 2), -1)
            maps = attention[:, 1:-1, 1:-1]
            weights = self._weights["contact_head.regression.weight"].view(-1, self._heads)[layer]
            sums = maps.sum(1) + maps.sum(2)
            # The head is linear in the symmetrised maps less their average product, so both can be summed here.
            logits += torch.tensordot(weights, attention, 1)[1:-1, 1:-1]
            logits -= (sums * (weights / (2 * sums.sum(1)).clamp_min(1e-30))[:, None]).T @ sums
        return functional.scaled_dot_product_attention(q[None], k[None], v[None])[0]

    def _norm(self, x: Tensor, name: str) -> Tensor:
        weight, bias = self._weights[name + ".weight"], self._weights[name + ".bias"]
        return functional.layer_norm(x, [self._width], weight, bias, self._epsilon)
