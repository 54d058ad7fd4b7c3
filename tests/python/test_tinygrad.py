"""MSL from tinygrad's renderer, on the device that INGOT_DEVICE names or else the best one."""

import numpy as np
import pytest
import torch

tinygrad = pytest.importorskip("tinygrad")
pytest.importorskip("ingot.tinygrad")
functional = torch.nn.functional

CASES = {
    "elementwise": ([(45, 65)] * 2, lambda a, b: (a.exp() * b.sin()).maximum(a) / (b.abs() + 1).sqrt(), None),
    "sum": ([(100, 1000)], lambda a: a.sum(), None),
    "argmax": ([(33, 70)], lambda a: a.argmax(1), None),
    "cumsum": ([(5, 300)], lambda a: a.cumsum(1), None),
    "softmax": ([(16, 256)], lambda a: a.softmax(-1), None),
    "matmul": ([(37, 19), (19, 23)], lambda a, b: a @ b, None),
    "matmul in SIMD-group matrices": ([(64, 64)] * 2, lambda a, b: a @ b, None),
    "half": ([(40,)], lambda a: (a.half() * 2).float(), None),
    "conv2d": ([(2, 4, 9, 9), (6, 4, 3, 3)], lambda a, b: a.conv2d(b), functional.conv2d),
    "pad": ([(7, 9)], lambda a: a.pad((1, 2, 3, 0)), lambda a: functional.pad(a, (1, 2, 3, 0))),
}


@pytest.mark.parametrize("name", CASES)
def test_an_operation_matches_pytorch(name):
    shapes, operation, reference = CASES[name]
    inputs = [
        np.random.default_rng(seed).standard_normal(shape, np.float32) for seed, shape in enumerate(shapes)
    ]
    actual = operation(*(tinygrad.Tensor(x, device="METAL") for x in inputs)).numpy()
    expected = (reference or operation)(*map(torch.from_numpy, inputs)).numpy()
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-4)


def test_a_jitted_function_takes_new_inputs_and_variables():
    total = tinygrad.TinyJit(lambda x, n: x[:n].sum().realize())
    for n in range(1, 5):
        x = tinygrad.Tensor(np.full(8, n, np.float32), device="METAL").realize()
        assert total(x, tinygrad.Variable("n", 1, 8).bind(n)).item() == n * n
