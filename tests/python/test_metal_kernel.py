import numpy as np
import pytest
import torch

import ingot


def elementwise(source, *inputs, dtype=None, template=None, **options):
    """Inputs are named x and y; `i` is the thread's position."""
    body = f"uint i = thread_position_in_grid.x;\n{source}"
    return ingot.metal_kernel("test", ["x", "y"][: len(inputs)], ["out"], body, **options)(
        inputs=inputs,
        output_shapes=[inputs[0].shape],
        output_dtypes=[dtype or inputs[0].dtype],
        grid=(int(np.prod(inputs[0].shape)), 1, 1),
        threadgroup=(256, 1, 1),
        template=template,
    )[0]


def test_outputs_are_of_the_inputs_library_and_device(device):
    x = torch.arange(12.0, device=device).view(3, 4).T
    assert torch.equal(elementwise("out[i] = x[i] * y;", x, 0.5), x / 2)
    x = x.cpu().numpy()
    np.testing.assert_array_equal(elementwise("out[i] = x[i] * y;", x, 0.5), x / 2, strict=True)


def test_mlx_arrays_go_in_and_come_out():
    mx = pytest.importorskip("mlx.core")
    x = mx.arange(12).reshape(3, 4).T.astype(mx.bfloat16)
    out = elementwise("out[i] = T(x[i] * y);", x, mx.array(2), template=[("T", x.dtype)])
    assert out.dtype == mx.bfloat16
    assert mx.array_equal(out, 2 * x)


def test_templates_take_types_integers_and_booleans():
    x = np.arange(3, dtype=np.int32)
    for negate in (False, True):
        template = [("T", np.float16), ("N", 5), ("NEGATE", negate)]
        out = elementwise("out[i] = T(NEGATE ? -x[i] : x[i]) + N;", x, dtype=np.float16, template=template)
        assert out.tolist() == ([5, 4, 3] if negate else [5, 6, 7])


def test_a_body_that_names_shape_and_strides_gets_them():
    x = np.arange(60, dtype=np.float32).reshape(3, 4, 5).transpose(2, 0, 1)[::-2]
    source = "out[i] = x[elem_to_loc(i, x_shape, x_strides, x_ndim)];"
    np.testing.assert_array_equal(elementwise(source, x, ensure_row_contiguous=False), x)


def test_atomic_outputs_start_at_the_initial_value(device):
    source = "atomic_fetch_add_explicit(&total[0], x[thread_position_in_grid.x], memory_order_relaxed);"
    (total,) = ingot.metal_kernel("sum all", ["x"], ["total"], source, atomic_outputs=True)(
        inputs=[torch.arange(1000.0, device=device)],
        output_shapes=[(1,)],
        output_dtypes=[torch.float32],
        grid=(1000, 1, 1),
        threadgroup=(64, 1, 1),
        init_value=7,
    )
    assert total.item() == 7 + 499500


def test_the_prelude_has_bfloat_maths_limits_and_complex_numbers(device):
    x = torch.linspace(0.1, 2, 32, device=device).bfloat16()
    source = "out[i] = max(simd_shuffle_xor(exp(x[i]), 31) + log1p(x[i]), Limits<bfloat16_t>::min);"
    torch.testing.assert_close(elementwise(source, x), x.exp().flip(0) + x.log1p())
    z = torch.tensor([1 + 2j, -3 + 0.5j], device=device)
    torch.testing.assert_close(elementwise("out[i] = x[i] * x[i] / y - 1;", z, 2 - 1j), z * z / (2 - 1j) - 1)


def test_errors_name_the_line_of_the_body_or_the_input():
    with pytest.raises(ingot.CompileError, match=r"test\.source:2:10"):
        elementwise("out[i] = missing;", np.ones(1, np.float32))
    with pytest.raises(ingot.ArgumentError, match="'x' is float64"):
        elementwise("out[i] = x[i];", np.ones(1))
    with pytest.raises(ingot.ArgumentError, match="'a b' is not an identifier"):
        ingot.metal_kernel("test", ["a b"], ["out"], "")
