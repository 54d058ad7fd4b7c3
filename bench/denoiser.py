"""Compares the denoiser with Open Image Denoise's CPU device, and on CUDA with its network in PyTorch."""

import argparse
import ctypes
import struct
from collections.abc import Callable
from pathlib import Path

import torch
import torch.nn.functional as F
from timing import compare

import ingot

Images = list[torch.Tensor]


class OpenImageDenoise:
    def __init__(self, library: str, weights: bytes) -> None:
        self.api = ctypes.CDLL(library)
        self.weights = weights
        self.api.oidnNewDevice.restype = self.api.oidnNewFilter.restype = ctypes.c_void_p
        self.device = ctypes.c_void_p(self.api.oidnNewDevice(1))
        self.api.oidnSetDeviceBool(self.device, b"setAffinity", False)
        self.api.oidnCommitDevice(self.device)

    def prepare(self, output: torch.Tensor, images: Images, hdr: bool) -> Callable[[], None]:
        size, api = ctypes.c_size_t, self.api
        handle = ctypes.c_void_p(api.oidnNewFilter(self.device, b"RT"))
        for name, image in zip([b"output", b"color", b"albedo", b"normal"], [output, *images], strict=False):
            layout = map(size, [image.shape[1], image.shape[0], 0, 0, 0])
            api.oidnSetSharedFilterImage(handle, name, ctypes.c_void_p(image.data_ptr()), 3, *layout)
        api.oidnSetFilterBool(handle, b"hdr", hdr)
        api.oidnSetSharedFilterData(handle, b"weights", self.weights, size(len(self.weights)))
        api.oidnCommitFilter(handle)

        def execute() -> None:
            api.oidnExecuteFilter(handle)
            assert api.oidnGetDeviceError(self.device, None) == 0

        return execute


def torch_network(weights: bytes) -> Callable[[torch.Tensor], torch.Tensor]:
    """The base or small model, in half and channels-last."""
    tensors = {}
    (position,) = struct.unpack_from("<Q", weights, 4)
    position += 4
    while position < len(weights):
        (length,) = struct.unpack_from("<H", weights, position)
        rank = weights[position + 2 + length]
        entry = struct.Struct(f"<2x{length}sx{rank}I{rank + 1}xQ")
        name, *shape, offset = entry.unpack_from(weights, position)
        position += entry.size
        values = torch.frombuffer(
            bytearray(weights), dtype=torch.half, count=torch.Size(shape).numel(), offset=offset
        )
        tensor = values.view(shape).cuda()
        tensors[name.decode()] = tensor.contiguous(memory_format=torch.channels_last) if rank == 4 else tensor

    def layer(name: str, x: torch.Tensor) -> torch.Tensor:
        return F.conv2d(x, tensors[f"{name}.weight"], tensors[f"{name}.bias"], padding=1).relu()

    def network(x: torch.Tensor) -> torch.Tensor:
        skips = [x]
        x = layer("enc_conv0", x)
        for level in range(1, 5):
            x = F.max_pool2d(layer(f"enc_conv{level}", x), 2)
            skips.append(x)
        x = layer("enc_conv5b", layer("enc_conv5a", x))
        for level in range(4, 0, -1):
            x = torch.cat([F.interpolate(x, scale_factor=2.0), skips[level - 1]], 1)
            x = layer(f"dec_conv{level}b", layer(f"dec_conv{level}a", x))
        return layer("dec_conv0", x)

    return network


def render(width: int, height: int, count: int, device: str) -> Images:
    """With some negative pixels and some NaN."""
    images = torch.empty(3, height, width, 3, device=device)
    scene = ingot.compile_file(Path(__file__).parents[1] / "examples" / "python" / "render.metal")
    scene.render(*images, 4, threads=(width, height))
    images.view(-1)[5::997] = -1
    images.view(-1)[7::991] = torch.nan
    return list(images[:count])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=Path)
    parser.add_argument("--oidn", help="the path of libOpenImageDenoise.so")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--dtype", help="of the feature maps")
    parser.add_argument("--size", type=int, nargs=2, default=[1920, 1080])
    parser.add_argument("--ldr", action="store_true")
    parser.add_argument("--max-memory", type=int, default=2048, help="in MiB")
    parser.add_argument("--rounds", type=int, default=4)
    options = parser.parse_args()
    width, height = options.size
    weights = options.weights.read_bytes()
    denoiser = ingot.Denoiser(weights, options.device, options.dtype)
    images = render(width, height, denoiser.image_count, options.device)
    result = torch.empty_like(images[0])
    peers: dict[str, Callable[[], object]] = {
        "Ingot": lambda: denoiser(
            *images, out=result, hdr=not options.ldr, max_memory=options.max_memory << 20
        )
    }
    peers["Ingot"]()
    if options.oidn:
        expected, on_host = torch.empty(height, width, 3), [image.cpu() for image in images]
        peers["OIDN, CPU"] = OpenImageDenoise(options.oidn, weights).prepare(
            expected, on_host, not options.ldr
        )
        peers["OIDN, CPU"]()
        errors = (result.cpu() - expected).abs() / (expected + 1e-3)
        print(f"relative error: mean {errors.mean():.1e}, largest {errors.max():.1e}")
    if options.device == "cuda":
        torch.backends.cudnn.benchmark = True
        shape = (1, 3 * len(images), height + -height % 16, width + -width % 16)
        x = torch.rand(shape, dtype=torch.half, device="cuda").contiguous(memory_format=torch.channels_last)
        eager = torch_network(weights)
        compiled = torch.compile(eager)
        peers |= {"torch.compile, network": lambda: compiled(x), "PyTorch eager, network": lambda: eager(x)}
    if options.rounds:
        compare(
            f"{width} x {height}",
            peers,
            options.device,
            options.rounds,
            1 if options.device == "cpu" or options.oidn else 10,
        )


if __name__ == "__main__":
    main()
