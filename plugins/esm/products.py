"""The matrix products that take most of ESM-2's time, in each precision."""

import torch
from torch import Tensor
from torch.nn import functional

WEIGHT_STEPS = 63  # seven bits: AVX2 sums two products in 16 bits, which eight would overflow


def fastest_float() -> str:
    """bfloat16 where the hardware multiplies it natively; elsewhere it is far slower than float32."""
    if torch.cuda.is_available():
        return "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float32"
    able = torch.cpu.get_capabilities()
    return "bfloat16" if able.get("avx512_bf16") or able.get("amx_bf16") else "float32"


def suits_int8() -> bool:
    """Whether the products would run on an x86 processor for which oneDNN has fast integer code."""
    on_x86 = torch.cpu.get_capabilities().get("avx2") and hasattr(torch.ops.onednn, "qlinear_pointwise")
    return bool(on_x86) and not torch.cuda.is_available()


class Product:
    """x @ weight.T + bias, in the bias's precision. `negative` is how far x reaches below zero, out of 256."""

    def __init__(self, weight: Tensor, bias: Tensor, negative: int) -> None:
        self._weight, self._bias = weight.to(bias.dtype), bias

    def __call__(self, x: Tensor) -> Tensor:
        return functional.linear(x.to(self._bias.dtype), self._weight, self._bias)


class Int8Product(Product):
    """Each row of x is rounded to bytes on a scale of its own, so no residue's result depends on its company."""

    def __init__(self, weight: Tensor, bias: Tensor, negative: int) -> None:
        self._steps = weight.abs().amax(1).clamp_min(1e-12) / WEIGHT_STEPS
        self._weight = torch.ops.onednn.qlinear_prepack((weight / self._steps[:, None]).round_().char(), None)
        self._bias, self._zero, self._weight_zeros = bias, negative, torch.zeros(len(bias), dtype=torch.long)

    def __call__(self, x: Tensor) -> Tensor:
        x, zero = x.to(self._bias.dtype), self._zero
        # The range is left a little short, since bfloat16 may round the largest value up.
        step = torch.maximum(x.amax(1, True) / (253 - zero), x.amin(1, True) / (2 - zero)).clamp_min(1e-12)
        signed = (x * step.reciprocal()).round_().add_(zero - 128).char()
        unsigned = signed.view(torch.uint8).bitwise_xor_(128)  # oneDNN is fast only on unsigned, torch only to signed
        y: Tensor = torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, zero, self._weight, self._steps, self._weight_zeros, None, 1.0, 0, x.dtype, "none", [], ""
        )
        return torch.addcmul(self._bias, y, step, out=y)
