"""ESM-2's forward pass (Lin et al. 2023).

It is written out here, and tested against `transformers`, for three things that library does not offer: chains
packed end to end with no padding, bfloat16 products around a float32 residual stream, and a contact map summed
layer by layer, where keeping every attention map of the largest model would take over 10 GB.
"""

import json
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

from rsaframe.arrays import Floats

_MASKED_IN_TRAINING = 0.15 * 0.8  # the model expects its inputs scaled down by this share


def fastest_precision() -> str:
    """bfloat16 where the hardware multiplies it natively; elsewhere it is far slower than float32."""
    if torch.cuda.is_available():
        return "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float32"
    able = torch.cpu.get_capabilities()
    return "bfloat16" if able.get("avx512_bf16") or able.get("amx_bf16") else "float32"


class Network:
    def __init__(self, folder: Path, precision: str) -> None:
        config = json.loads((folder / "config.json").read_text())
        self._layers, self._heads = config["num_hidden_layers"], config["num_attention_heads"]
        self._width, self._epsilon = config["hidden_size"], config["layer_norm_eps"]
        self._tokens = {token: k for k, token in enumerate((folder / "vocab.txt").read_text().split())}
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._dtype = getattr(torch, precision)
        self._weights: dict[str, Tensor] = {}
        with safe_open(folder / "model.safetensors", "pt", backend="pread") as file:
            for name in file.keys():  # noqa: SIM118  (not a mapping)
                if name.startswith("esm."):
                    product = name.split(".")[-2] in ("dense", "query", "key", "value")
                    tensor = file.get_tensor(name).to(self._device, self._dtype if product else torch.float32)
                    # transformers saves a layer norm's parameters under either pair of names.
                    own = name.removeprefix("esm.").replace(".gamma", ".weight").replace(".beta", ".bias")
                    self._weights[own] = tensor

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

        for layer in range(self._layers):
            name = f"encoder.layer.{layer}."
            normed = self._norm(x, name + "attention.LayerNorm").to(self._dtype)
            q, k, v = (
                self._linear(normed, f"{name}attention.self.{part}").view(len(x), self._heads, size)
                for part in ("query", "key", "value")
            )
            q, k = (torch.addcmul(t * cos, t.roll(size // 2, -1), sin) for t in (q, k))
            chains = zip(*(t.transpose(0, 1).split_with_sizes(lengths, 1) for t in (q, k, v)), logits, strict=True)
            attended = torch.cat([self._attend(layer, *chain).transpose(0, 1) for chain in chains])
            x += self._linear(attended.flatten(1), name + "attention.output.dense")
            hidden = self._linear(self._norm(x, name + "LayerNorm").to(self._dtype), name + "intermediate.dense")
            x += self._linear(functional.gelu(hidden), name + "output.dense")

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
            weights = self._weights["contact_head.regression.weight"].view(self._layers, -1)[layer]
            sums = maps.sum(1) + maps.sum(2)
            # The head is linear in the symmetrised maps less their average product, so both can be summed here.
            logits += torch.tensordot(weights, attention, 1)[1:-1, 1:-1]
            logits -= (sums * (weights / (2 * sums.sum(1)).clamp_min(1e-30))[:, None]).T @ sums
        return functional.scaled_dot_product_attention(q[None], k[None], v[None])[0]

    def _linear(self, x: Tensor, name: str) -> Tensor:
        return functional.linear(x, self._weights[name + ".weight"], self._weights[name + ".bias"])

    def _norm(self, x: Tensor, name: str) -> Tensor:
        weight, bias = self._weights[name + ".weight"], self._weights[name + ".bias"]
        return functional.layer_norm(x, [self._width], weight, bias, self._epsilon)
