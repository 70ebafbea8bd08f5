"""Linear layers with 16-bit weights and 32-bit sums, for x86 processors.

A short pass is bound by reading the weights, so half the bytes is about half the time. Open models
are published in 16 bits, so next to nothing is rounded.
"""

import torch


class _HalfLinear(torch.nn.Module):
    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        bias = None if linear.bias is None else linear.bias.detach()
        self._packed = torch.ops.quantized.linear_prepack_fp16(linear.weight.detach(), bias)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        outputs: torch.Tensor = torch.ops.quantized.linear_dynamic_fp16(inputs, self._packed)
        return outputs


#: Some other architectures reach into their layers' weights.
_PLAIN_LAYERS = {"llama", "mistral", "qwen2", "qwen3", "gemma2", "gemma3_text", "phi3", "smollm3"}


def halve_weights(network: torch.nn.Module, architecture: str) -> None:
    """Does nothing where this build of torch, or the processor, cannot run them."""
    if architecture not in _PLAIN_LAYERS:
        return
    try:
        _HalfLinear(torch.nn.Linear(1, 1))(torch.ones(1, 1))
    except (AttributeError, RuntimeError):
        return
    parents = [module for module in network.modules() if any(module.children())]
    for parent in parents:
        for name, child in list(parent.named_children()):
            if type(child) is torch.nn.Linear:
                setattr(parent, name, _HalfLinear(child))
