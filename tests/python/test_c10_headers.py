"""The Metal headers that PyTorch ships, against PyTorch's own CPU results."""

import functools
from pathlib import Path

import pytest
import torch

import ingot.torch

special = torch.special
# The call in MSL, the reference, and the range of x. y runs from 0.5 to 6.
FUNCTIONS = {
    "erf(x)": (torch.erf, -4, 4),
    "erfc(x)": (torch.erfc, -4, 4),
    "erfinv(x)": (torch.erfinv, -0.99, 0.99),
    "erfcx(x)": (special.erfcx, -2, 60),
    "expm1f(x)": (torch.expm1, -5, 5),
    "log1p(x)": (torch.log1p, -0.9, 9),
    "log_gamma(x)": (torch.lgamma, 0.1, 30),
    "digamma(x)": (torch.digamma, 0.1, 30),
    "polygamma(2, x)": (lambda x: torch.polygamma(2, x), 0.5, 10),
    "i0(x)": (torch.i0, -12, 12),
    "i1e(x)": (special.i1e, -12, 12),
    "sinc(x)": (torch.sinc, -5, 5),
    "bessel_j0_forward(x)": (special.bessel_j0, -20, 20),
    "bessel_y1_forward(x)": (special.bessel_y1, 0.1, 20),
    "modified_bessel_k0_forward(x)": (special.modified_bessel_k0, 0.1, 10),
    "chebyshev_polynomial_t_forward(x, 5)": (lambda x: special.chebyshev_polynomial_t(x, 5), -2, 2),
    "hermite_polynomial_h_forward(x, 4)": (lambda x: special.hermite_polynomial_h(x, 4), -2, 2),
    "zeta(x, y)": (special.zeta, 1.5, 6),
    "igamma(x, y)": (torch.igamma, 0.5, 8),
}


@functools.cache
def special_functions():
    kernels = (
        f"""kernel void f{n}(device float* out, device float* xs, device float* ys,
                             uint i [[thread_position_in_grid]]) {{
              float x = xs[i], y = ys[i];
              out[i] = c10::metal::{call};
            }}"""
        for n, call in enumerate(FUNCTIONS)
    )
    return ingot.torch.compile_shader("#include <c10/metal/special_math.h>\n" + "\n".join(kernels))


def test_every_header_compiles():
    folder = Path(torch.__file__).parent / "include" / "c10" / "metal"
    source = "".join(f"#include <c10/metal/{path.name}>\n" for path in sorted(folder.glob("*.h")))
    assert ingot.torch.compile_shader(source + "kernel void k() {}").kernel_names == ["k"]


@pytest.mark.parametrize("call", FUNCTIONS)
def test_a_special_function_matches(device, call):
    reference, low, high = FUNCTIONS[call]
    x, y, out = torch.linspace(low, high, 200), torch.linspace(6, 0.5, 200), torch.empty(200, device=device)
    special_functions().kernel(f"f{list(FUNCTIONS).index(call)}")(out, x.to(device), y.to(device))
    expected = reference(x.double(), y.double()) if call.endswith("y)") else reference(x.double())
    torch.testing.assert_close(out.cpu(), expected.float(), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("size", [20, 256])
@pytest.mark.parametrize(("dtype", "element"), [(torch.float32, "float"), (torch.int64, "long")])
def test_threadgroup_reductions_match(device, dtype, element, size):
    library = ingot.torch.compile_shader(f"""
        #include <c10/metal/reduction_utils.h>
        using namespace c10::metal;
        kernel void reduce(device {element}* out, device {element}* x, uint i [[thread_position_in_grid]],
                           uint n [[threads_per_threadgroup]]) {{
          threadgroup {element} sums[32], maxima[32], minima[32];
          auto sum = threadgroup_sum(sums, x[i], i, n);
          auto maximum = threadgroup_max(maxima, x[i], i, n);
          auto minimum = threadgroup_min(minima, x[i], i, n);
          if (i == 0) {{ out[0] = sum; out[1] = maximum; out[2] = minimum; }}
        }}""")
    x = torch.randint(-1000, 1000, (size,), generator=torch.Generator().manual_seed(0)).to(device, dtype)
    library.reduce(out := x.new_zeros(3), x, threads=size)
    assert out.tolist() == [x.sum(), x.max(), x.min()]


@pytest.mark.parametrize(("name", "reference"), [("igamma", torch.igamma), ("div_floor", torch.floor_divide)])
def test_bfloat_is_computed_as_float(device, name, reference):
    if (
        name == "div_floor"
        and name not in (Path(torch.__file__).parent / "include/c10/metal/utils.h").read_text()
    ):
        pytest.skip("this PyTorch has no div_floor")
    # PyTorch's own kernels widen too: Metal has no implicit conversion from float to bfloat.
    library = ingot.torch.compile_shader(f"""
        #include <c10/metal/special_math.h>
        kernel void apply(device bfloat* out, device bfloat* x, device bfloat* y,
                          uint i [[thread_position_in_grid]]) {{
          using Wide = c10::metal::opmath_t<bfloat>;
          out[i] = bfloat(c10::metal::{name}(Wide(x[i]), Wide(y[i])));
        }}""")
    x, y = torch.linspace(0.5, 8, 50).bfloat16(), torch.linspace(6, 0.5, 50).bfloat16()
    library.apply(out := torch.empty_like(x, device=device), x.to(device), y.to(device))
    torch.testing.assert_close(out.cpu(), reference(x.float(), y.float()).bfloat16())
