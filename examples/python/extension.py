"""Builds add_tensors.cpp as a PyTorch extension, and calls it."""

from pathlib import Path

import torch
from torch.utils.cpp_extension import load

import ingot.torch

HERE = Path(__file__).parent
SHADER_PATH = str(HERE / "add_tensors.metal")

load(
    "add_tensors",
    [str(HERE / "add_tensors.cpp")],
    is_python_module=False,
    **ingot.torch.extension_arguments(),
)
add_tensors_metal = torch.ops.example.add_tensors_metal

if __name__ == "__main__":
    print(add_tensors_metal(torch.tensor([[1.0, 2], [3, 4]]), torch.full((2, 2), 10.0), SHADER_PATH))
