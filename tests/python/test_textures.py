import numpy as np
import pytest
import torch
from conftest import kernel

import ingot


def test_a_texture_is_sampled_and_written_in_place(device):
    shrink = ingot.compile_shader("""
        #include <metal_stdlib>
        using namespace metal;
        kernel void k(texture2d<float, access::write> out, texture2d<float> in, sampler s,
                      constant float& gain, uint2 at [[thread_position_in_grid]]) {
          out.write(gain * in.sample(s, float2(2 * at + 1)), at);
        }""").k
    image = torch.randint(256, (6, 8, 4), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
    out = torch.zeros(3, 4, 4, device=device)
    shrink(ingot.Texture(out), ingot.Texture(image.to(device)), ingot.Sampler("linear", coord="pixel"), 255)
    torch.testing.assert_close(out.cpu(), image.float().view(3, 2, 4, 2, 4).mean((1, 3)))


def test_layers_mip_levels_and_named_formats():
    read = kernel("device uint* out, texture2d_array<uint> in", "out[i] = in.read(uint2(0), i % 2, i / 2).x;")
    levels = np.arange(10, dtype=np.uint8)
    out = np.zeros(4, np.uint32)
    read(out, ingot.Texture(levels, "R8Uint", type="texture2d_array", shape=(2, 2, 2), mip_levels=2))
    assert out.tolist() == [0, 4, 8, 9]


def test_a_struct_holds_a_texture_and_a_sampler():
    before = "struct Material { texture1d<float> colors; sampler s; };"
    look = kernel("device float* out, constant Material& m", "*out = m.colors.sample(m.s, 1.3f).x;", before)
    colors, out = np.array([5, 6, 7, 8], np.float32), np.zeros(1, np.float32)
    look(out, (ingot.Texture(colors, type="texture1d"), ingot.Sampler(address="repeat")))
    assert out[0] == 6


@pytest.mark.parametrize(
    ("shape", "format", "message"),
    [
        ((4, 4, 3), None, "no pixel format of 3 channels of uint8"),
        ((4, 4), "RGBA8Unorm", "needs 4 bytes a pixel, but the array has 1"),
        ((4,), None, "needs the axes height, width"),
    ],
)
def test_pixels_that_do_not_fit_the_format_are_refused(shape, format, message):
    with pytest.raises(ingot.ArgumentError, match=message):
        ingot.Texture(np.zeros(shape, np.uint8), format)
