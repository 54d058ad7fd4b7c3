"""The custom kernels that mlx-lm ships, against its own plain operations."""

import importlib
import importlib.util
import sys
import types

import numpy as np
import pytest

import ingot

mx = pytest.importorskip("mlx.core")


@pytest.fixture
def load(monkeypatch):
    """Imports one module as on a Mac, without the package's tokenizers and downloaders."""
    spec = importlib.util.find_spec("mlx_lm") or pytest.skip("no mlx-lm")
    before = set(sys.modules)
    sys.modules["mlx_lm"] = importlib.util.module_from_spec(spec)
    sys.modules["mlx_lm.tuner"] = importlib.util.module_from_spec(importlib.util.find_spec("mlx_lm.tuner"))
    sys.modules["mlx_lm.utils"] = types.SimpleNamespace(can_run_metal=lambda: True)
    importlib.import_module("mlx.nn")
    monkeypatch.setattr(mx.fast, "metal_kernel", ingot.metal_kernel)
    monkeypatch.setattr(mx.metal, "is_available", lambda: True)
    mx.disable_compile()
    mx.random.seed(0)
    yield lambda name: importlib.import_module(f"mlx_lm.{name}")
    mx.enable_compile()
    for name in set(sys.modules) - before:
        if name.startswith("mlx_lm"):
            del sys.modules[name]


def normal(*shape):
    return mx.random.normal(shape) * 0.3


def assert_close(actual, expected, tolerance=1e-4):
    for a, e in zip(actual, expected, strict=True):
        np.testing.assert_allclose(a.astype(mx.float32), e.astype(mx.float32), rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("variant", ["packed", "masked", "vector gates"])
def test_gated_delta(load, variant):
    module = load("models.gated_delta")
    gates = mx.sigmoid(normal(1, 3, 4, 128) if variant == "vector gates" else normal(1, 3, 4))
    mask = mx.array([[True] * 3]) if variant == "masked" else None
    arguments = normal(1, 3, 2, 128), normal(1, 3, 2, 128), normal(1, 3, 4, 16), gates, normal(1, 3, 4)
    arguments += normal(1, 4, 16, 128), mask
    assert_close(module.gated_delta_kernel(*arguments), module.gated_delta_ops(*arguments))


def test_state_space_update(load):
    module = load("models.ssm")
    arguments = normal(2, 1, 4, 16), normal(4), normal(2, 1, 2, 64), normal(2, 1, 2, 64), normal(4)
    arguments += normal(2, 1, 4), normal(4), normal(2, 4, 16, 64), (0.001, 100.0)
    assert_close(module.ssm_update_kernel(*arguments), module.ssm_attn(*arguments))


def test_rwkv(load):
    module = load("models.rwkv7")
    inputs, state = [normal(2, 1, 3, 64) for _ in range(6)], normal(2, 3, 64, 64)
    y, next_state = module._wkv7_step_ops(*(x[:, 0] for x in inputs), state)
    assert_close(module.wkv7_kernel(*inputs, state), [y.reshape(2, 1, 3, 64), next_state])


def test_ternary_weights(load):
    layer = load("models.bitlinear_layers").BitLinear(256, 16, bias=False)
    weights, x = mx.random.randint(0, 3, (4, 4, 256)), normal(2, 256)
    layer.weight = sum(weights[n] << 2 * n for n in range(4)).astype(mx.uint8)
    assert_close([layer(x)], [x @ (weights.reshape(16, 256) - 1).T])


@pytest.mark.parametrize("name", ["kl_div_loss", "js_div_loss"])
def test_a_loss(load, name):
    module = load("tuner.losses")
    q, p = normal(3, 5000) * 10, normal(3, 5000) * 10
    actual = getattr(module, name)(q, p)
    module.can_run_metal = lambda: False
    assert_close([actual], [getattr(module, name)(q, p)])


def test_fused_norms_in_bfloat16(load):
    module = load("kernels")
    x, gate = normal(1, 2, 3, 64).astype(mx.bfloat16), normal(1, 3, 128).astype(mx.bfloat16)
    normed = mx.fast.rms_norm(x.astype(mx.float32), None, 1e-5).transpose(0, 2, 1, 3).reshape(1, 3, 128)
    assert_close([module.rms_norm_sigmoid_gate(x, gate, eps=1e-5)], [normed * mx.sigmoid(gate)], 1e-2)
