"""A Metal kernel as a PyTorch operator, with a gradient, that torch.compile can trace through."""

from typing import Any

import torch

import ingot

library = ingot.compile_shader("""
#include <metal_stdlib>
using namespace metal;

kernel void forward(device float* y, device const float* x, uint i [[thread_position_in_grid]]) {
  y[i] = x[i] / (1 + exp(-x[i]));
}

kernel void backward(device float* dx, device const float* dy, device const float* x,
                     uint i [[thread_position_in_grid]]) {
  float s = 1 / (1 + exp(-x[i]));
  dx[i] = dy[i] * s * (1 + x[i] * (1 - s));
}
""")


@torch.library.custom_op("example::swish", mutates_args=())
def swish(x: torch.Tensor) -> torch.Tensor:
    y = x.new_empty(x.shape)
    library.forward(y, x.contiguous())
    return y


@torch.library.custom_op("example::swish_backward", mutates_args=())
def swish_backward(dy: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
    dx = x.new_empty(x.shape)
    library.backward(dx, dy.contiguous(), x.contiguous())
    return dx


def save_input(ctx: Any, inputs: tuple[torch.Tensor], output: torch.Tensor) -> None:
    ctx.save_for_backward(*inputs)


swish.register_fake(lambda x: x.new_empty(x.shape))
swish_backward.register_fake(lambda dy, x: x.new_empty(x.shape))
swish.register_autograd(lambda ctx, dy: swish_backward(dy, *ctx.saved_tensors), setup_context=save_input)

if __name__ == "__main__":
    x = torch.linspace(-2, 2, 5, requires_grad=True)
    torch.compile(lambda x: swish(x).sum(), fullgraph=True)(x).backward()
    print(x.grad)
