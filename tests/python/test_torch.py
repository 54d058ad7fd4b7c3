import runpy
import struct

import pytest
import torch
from conftest import ADD, EXAMPLES
from torch.mps import compile_shader

import ingot.torch

ingot.torch.install()
ECHO = """
kernel void echo(device uchar* out, constant uchar* x, uint i [[thread_position_in_grid]]) { out[i] = x[i]; }
"""


@pytest.mark.parametrize(
    ("value", "casts", "expected"),
    [
        (-3, None, struct.pack("q", -3)),
        (0.1, None, struct.pack("f", 0.1)),
        ([1, 2], None, struct.pack("2q", 1, 2)),
        ((1.0, 2), None, struct.pack("2f", 1, 2)),
        (torch.tensor(0.1, dtype=torch.float64), None, struct.pack("d", 0.1)),
        (0.1, "fp16", struct.pack("e", 0.1)),
        ([1, 300], {1: "uint8"}, bytes([1, 44])),
        (2.9, "int32", struct.pack("i", 2)),
    ],
)
def test_values_are_bound_blind_to_the_declaration(device, value, casts, expected):
    out = torch.zeros(len(expected), dtype=torch.uint8, device=device)
    compile_shader(ECHO).echo(out, value, arg_casts=casts)
    assert bytes(out.tolist()) == expected


def test_a_tensor_is_its_storage_from_its_offset_whatever_its_strides_and_dtype(device):
    x, out = torch.arange(10.0, device=device), torch.zeros(4, device=device)
    compile_shader(ADD).add(out, x[3::5], x.view(torch.int32))
    assert out.tolist() == [3, 5, 7, 9]


def test_a_list_of_tensors_is_their_addresses(device):
    library = compile_shader("""
        struct List { constant float* items[2]; };
        kernel void total(device float* out, constant List& list, uint i [[thread_position_in_grid]]) {
          out[i] = list.items[0][i] + list.items[1][i];
        }""")
    out, a, b = torch.arange(6.0, device=device).view(3, 2)
    library.total(out, [a, b])
    assert out.tolist() == [6, 8]


def test_the_exceptions_are_pytorchs():
    x, add = torch.ones(4), compile_shader(ADD).add
    with pytest.raises(SyntaxError, match=r"source\.metal:2:1"):
        torch.mps.compile_shader("#include <c10/metal/common.h>\nnot Metal")
    with pytest.raises(ValueError, match="2048"):
        add(x, x, x, threads=4096, group_size=2048)
    with pytest.raises(RuntimeError, match="dimensions"):
        add(x, x, x, threads=(2, 2), group_size=2)
    with pytest.raises(RuntimeError, match="empty list"):
        add(x, x, [])


def test_a_kernel_reports_an_error_through_the_error_buffer(device):
    library = compile_shader("""
        #include <c10/metal/error.h>
        kernel void check(device long* x, device c10::metal::ErrorMessages* errors) {
          if (*x < 0) TORCH_REPORT_ERROR(errors, "index ", *x, " is negative");
        }""")
    library.check(torch.tensor([5], device=device), error_buf_idx=1)
    with pytest.raises(RuntimeError, match="index -5 is negative"):
        library.check(torch.tensor([-5], device=device), error_buf_idx=1)


def test_a_custom_operator_has_a_gradient_under_torch_compile(device):
    swish = runpy.run_path(str(EXAMPLES / "custom_operator.py"))["swish"]
    x = torch.linspace(-4, 4, 60, device=device).view(6, 10).T.requires_grad_()
    actual = torch.compile(lambda x: swish(2 * x), fullgraph=True, backend="aot_eager")(x)
    expected = torch.nn.functional.silu(2 * x)
    torch.testing.assert_close(actual, expected)
    torch.testing.assert_close(torch.autograd.grad(actual.sum(), x), torch.autograd.grad(expected.sum(), x))


@pytest.fixture(scope="module")
def extension():
    return runpy.run_path(str(EXAMPLES / "extension.py"))


def test_a_cpp_extension_adds_tensors(extension, device):
    add, path = extension["add_tensors_metal"], extension["SHADER_PATH"]
    a, b = torch.rand(3, 5, device=device), torch.rand(5, 3, device=device).T
    assert torch.equal(add(a, b, path), a + b)
    with pytest.raises(RuntimeError, match="'b' is declared as float, but the tensor holds Double"):
        add(a, b.double(), path)
