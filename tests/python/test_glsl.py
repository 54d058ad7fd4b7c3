"""GLSL compute shaders, translated to MSL by glslang and spirv-cross."""

import shutil
import subprocess

import pytest
import torch

import ingot

pytestmark = pytest.mark.skipif(
    not (shutil.which("glslangValidator") and shutil.which("spirv-cross")), reason="no glslang or spirv-cross"
)


@pytest.fixture
def translate(tmp_path):
    def to_kernel(glsl):
        source, binary = tmp_path / "shader.comp", tmp_path / "shader.spv"
        source.write_text("#version 450\n" + glsl)
        subprocess.run(["glslangValidator", "--target-env", "vulkan1.1", source, "-o", binary], check=True)
        options = ["--msl", "--msl-version", "20300", "--msl-decoration-binding"]
        return ingot.compile_shader(
            subprocess.check_output(["spirv-cross", *options, binary], text=True)
        ).main0

    return to_kernel


def test_matrices_swizzles_and_a_uniform_block(translate, device):
    transform = translate("""
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer Points { vec4 points[]; };
        layout(binding = 1) uniform Settings { mat4 transform; float period; uint count; };
        void main() {
          uint i = gl_GlobalInvocationID.x;
          if (i >= count) return;
          vec4 p = inverse(transform) * points[i];
          p.xz = p.zx;
          points[i] = vec4(normalize(p.xyz), mod(p.w, period));
        }""")
    generator = torch.Generator().manual_seed(0)
    points, matrix = (
        torch.randn(100, 4, generator=generator),
        torch.eye(4) + torch.rand(4, 4, generator=generator),
    )
    p = (points @ matrix.inverse().T)[:, [2, 1, 0, 3]]
    settings = {"transform": matrix.T.tolist(), "period": 10, "count": 100}
    transform(actual := points.to(device), settings, threadgroups=2, group_size=64)
    expected = torch.cat([torch.nn.functional.normalize(p[:, :3]), p[:, 3:] % 10], 1)
    torch.testing.assert_close(actual.cpu(), expected, rtol=1e-4, atol=1e-4)


def test_shared_memory_atomics_and_subgroups(translate, device):
    count = translate("""
        #extension GL_KHR_shader_subgroup_arithmetic : require
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer Totals { uint sum; uint bins[16]; };
        layout(binding = 1) readonly buffer Values { uint values[]; };
        shared uint partial[16];
        void main() {
          uint t = gl_LocalInvocationIndex, value = values[gl_GlobalInvocationID.x];
          if (t < 16) partial[t] = 0;
          barrier();
          atomicAdd(partial[bitfieldExtract(value, 2, 4)], 1);
          uint subtotal = subgroupAdd(value);
          if (subgroupElect()) atomicAdd(sum, subtotal);
          barrier();
          if (t < 16) atomicAdd(bins[t], partial[t]);
        }""")
    values = torch.randint(1000, (640,), generator=torch.Generator().manual_seed(0)).to(device, torch.int32)
    count(totals := values.new_zeros(17), values, threadgroups=10, group_size=64)
    assert totals.tolist() == [values.sum(), *torch.bincount(values >> 2 & 15).tolist()]


def test_local_arrays_out_parameters_and_divergent_loops(translate, device):
    collatz = translate("""
        layout(local_size_x = 32) in;
        layout(binding = 0) buffer Numbers { int numbers[]; };
        const int weights[2] = int[](1, 1000);
        void advance(inout int n, inout int counts[2]) {
          counts[n & 1]++;
          switch (n & 1) { case 0: n /= 2; break; default: n = 3 * n + 1; }
        }
        void main() {
          int n = numbers[gl_GlobalInvocationID.x], counts[2] = int[](0, 0);
          while (n != 1) advance(n, counts);
          numbers[gl_GlobalInvocationID.x] = counts[0] * weights[0] + counts[1] * weights[1];
        }""")

    def cost(n):
        return 0 if n == 1 else 1000 + cost(3 * n + 1) if n % 2 else 1 + cost(n // 2)

    collatz(numbers := torch.arange(1, 97, dtype=torch.int32, device=device), group_size=32)
    assert numbers.tolist() == [cost(n) for n in range(1, 97)]
