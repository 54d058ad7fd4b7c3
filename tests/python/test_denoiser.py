"""The denoiser, with random weights, against a model of Open Image Denoise in PyTorch."""

import struct
import subprocess

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import ingot

DECODER = [f"dec_conv{level}{letter}" for level in "4321" for letter in "ab"]
BASE = [*(f"enc_conv{n}" for n in ["0", "1", "2", "3", "4", "5a", "5b"]), *DECODER, "dec_conv0"]
LARGE = [*(f"enc_conv{level}{letter}" for level in "12345" for letter in "ab"), *DECODER, "dec_conv1c"]


def pools(name):
    return name.startswith("enc") and name[8] in "1234" and not name.endswith("a")


def joins(name):
    return name.startswith("dec") and name.endswith("a")


def random_model(names, inputs, width=12):
    torch.manual_seed(0)
    model = {}
    for name in names:
        channels = inputs if name == names[0] else width + joins(name) * (inputs if name[8] == "1" else width)
        outputs = 3 if name == names[-1] else width
        scale = (0.15 if name == names[-1] else 1) / (3 * channels**0.5)
        model[f"{name}.weight"] = (torch.randn(outputs, channels, 3, 3) * scale).half()
        model[f"{name}.bias"] = (torch.rand(outputs) * 0.2 + 0.2).half()
    return model


def archive(model):
    data, table = b"", struct.pack("<I", len(model))
    for name, tensor in model.items():
        table += (
            struct.pack("<H", len(name))
            + name.encode()
            + struct.pack(f"<B{tensor.ndim}I", tensor.ndim, *tensor.shape)
        )
        table += (b"oihwh" if tensor.ndim == 4 else b"xh") + struct.pack("<Q", 12 + len(data))
        data += tensor.numpy().tobytes()
    return struct.pack("<HBBQ", 0x41D7, 2, 0, 12 + len(data)) + data + table


def encode(y, hdr):
    if not hdr:
        return torch.where(y <= 0.0031308, 12.92 * y, 1.055 * y ** (1 / 2.4) - 0.055)
    curve = torch.where(
        y <= 3.22087631e-2,
        1.64593172 * y**0.431384981 - 2.94139609e-3,
        0.192653254 * (y + 6.26026094e-3).log() + 0.998620152,
    )
    return torch.where(y <= 1.5794576e-6, 1412.83765 * y, curve) / (0.192653254 * np.log(65504) + 0.998620152)


def decode(x, hdr):
    """By bisection, so that it shares no formula with the kernel's."""
    low, high = torch.zeros_like(x), torch.full_like(x, 1e6 if hdr else 1)
    for _ in range(60):
        middle = (low + high) / 2
        is_low = encode(middle, hdr) < x
        low, high = torch.where(is_low, middle, low), torch.where(is_low, high, middle)
    return low


def exposure_of(color):
    luminance = color @ torch.tensor([0.212671, 0.715160, 0.072169], dtype=color.dtype)
    rows, columns = (
        [i * size // -(size // -16) for i in range(1, -(size // -16))] for size in luminance.shape
    )
    bins = torch.stack(
        [b.mean() for band in luminance.tensor_split(rows) for b in band.tensor_split(columns, 1)]
    )
    return 0.18 / bins[bins > 1e-8].log().mean().exp() if bins.max() > 1e-8 else 1


def reference(model, images, hdr):
    color, *guides = (image.cpu().double().nan_to_num(0) for image in images)
    color = color.clamp(0, None if hdr else 1)
    exposure = exposure_of(color) if hdr else 1
    guides = (
        [guides[0].clamp(0, 1), *(normal.clamp(-1, 1) / 2 + 0.5 for normal in guides[1:])] if guides else []
    )
    height, width, _ = color.shape
    x = F.pad(
        torch.cat([encode(color * exposure, hdr), *guides], 2).permute(2, 0, 1),
        (0, -width % 16, 0, -height % 16),
    )[None]
    skips = [x]
    for name in (key.removesuffix(".bias") for key in model if key.endswith(".bias")):
        if joins(name):
            skips.pop()
            x = torch.cat([F.interpolate(x, scale_factor=2), skips[-1]], 1)
        x = F.conv2d(x, model[f"{name}.weight"].double(), model[f"{name}.bias"].double(), padding=1).relu()
        if pools(name):
            skips.append(x := F.max_pool2d(x, 2))
    return decode(x[0, :, :height, :width].permute(1, 2, 0), hdr) / exposure


def noisy_images(count, height, width, device="cpu"):
    images = torch.randn(count, height, width, 4)[..., :3] + 0.7
    images[torch.rand(images.shape) < 0.02] = torch.nan
    return list(images.to(device))


def assert_matches(result, expected, tolerance):
    assert expected.mean() > 0.01
    assert ((result - expected).abs() / (expected + 0.01)).max() < tolerance


@pytest.mark.parametrize(
    ("names", "count", "hdr", "size"),
    [
        (BASE, 3, True, (37, 50)),
        (BASE, 3, True, (1, 1)),
        (BASE, 1, False, (16, 33)),
        (LARGE, 2, True, (19, 70)),
    ],
)
def test_it_matches_the_model_on_negative_and_nan_pixels(names, count, hdr, size, device):
    model = random_model(names, 3 * count)
    images = noisy_images(count, *size, device)
    result = torch.from_dlpack(ingot.Denoiser(archive(model), device)(*images, hdr=hdr)).cpu()
    assert_matches(result, reference(model, images, hdr), 1e-3 if device == "cpu" else 3e-2)


def test_an_exception_from_progress_cancels():
    def stop(fraction):
        if fraction > 0.5:
            raise TimeoutError

    color = np.ones((4, 4, 3), np.float32)
    with pytest.raises(TimeoutError):
        ingot.Denoiser(archive(random_model(BASE, 3)), "cpu")(color, out=color, hdr=False, progress=stop)
    assert (color == 1).all()


def test_the_operations_chain_by_hand():
    (color,) = noisy_images(1, 6, 5)
    identity = torch.zeros(3, 3, 3, 3)
    identity[:, :, 1, 1] = torch.eye(3)
    encoded, copied, out = (
        torch.empty(6, 5, 16),
        torch.empty(6, 5, 16),
        torch.empty(6, 5, 3, dtype=torch.half),
    )
    exposure = ingot.denoise.autoexposure(color)
    ingot.denoise.process_input(encoded, color, exposure=exposure)
    ingot.denoise.Convolution(identity, torch.zeros(3))(copied, encoded)
    ingot.denoise.process_output(out, copied, exposure=exposure)
    torch.testing.assert_close(out, color.nan_to_num(0).clamp(0).half())


class Command:
    """`ingot denoise` in a folder that holds weights for color alone, and in.pfm."""

    def __init__(self, folder):
        self.folder = folder
        self.model = random_model(BASE, 3)
        (folder / "w.tza").write_bytes(archive(self.model))
        (self.color,) = noisy_images(1, 9, 14)
        (folder / "in.pfm").write_bytes(b"PF\n14 9\n1.0\n" + self.color.numpy()[::-1].astype(">f4").tobytes())

    def __call__(self, *arguments, weights="w.tza"):
        command = [
            ingot.prefix() / "bin" / "ingot",
            "denoise",
            "--device",
            "cpu",
            "--weights",
            weights,
            *arguments,
        ]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True)

    def read(self, name):
        data = (self.folder / name).read_bytes().removeprefix(b"PF\n14 9\n-1.0\n")
        return torch.from_numpy(np.frombuffer(data, "<f4").reshape(9, 14, 3)[::-1].copy())


@pytest.fixture
def command(tmp_path):
    return Command(tmp_path)


@pytest.mark.parametrize(("name", "tolerance"), [("once.pfm", 1e-3), ("once.exr", 1e-3), ("once.png", 2e-2)])
def test_the_command_reads_what_it_writes(command, name, tolerance):
    assert command("--ldr", "in.pfm", "-o", name).stderr == ""
    assert command("--ldr", name, "-o", "twice.pfm").stderr == ""
    once = reference(command.model, [command.color], False)
    assert_matches(command.read("twice.pfm"), reference(command.model, [once], False), tolerance)


@pytest.mark.parametrize(
    ("arguments", "weights", "message"),
    [
        (["--hdr", "in.pfm", "-o", "old.pfm"], "in.pfm", "in.pfm: the weights are not a .tza file"),
        (
            ["--hdr", "w.tza", "-o", "old.pfm"],
            "w.tza",
            "cannot read 'w.tza': it is not an OpenEXR, PFM or PNG file",
        ),
        (
            ["--hdr", "in.pfm", "--alb", "old.pfm", "-o", "old.pfm"],
            "w.tza",
            "'old.pfm' is 1 x 1 pixels, but 'in.pfm' is 14 x 9",
        ),
        (
            ["--hdr", "in.pfm", "--alb", "in.pfm", "-o", "old.pfm"],
            "w.tza",
            "take color, but got color and albedo",
        ),
        (["--ldr", "in.pfm", "-o", "missing/out.pfm"], "w.tza", "cannot write 'missing/out.pfm'"),
        (["--ldr", "in.pfm", "-o", "out.jpg"], "w.tza", "must end in .exr, .pfm or .png"),
    ],
)
def test_the_command_explains_errors_and_keeps_the_old_output(command, arguments, weights, message):
    old = b"Pf\n1 1\n-1.0\n\0\0\0\0"
    (command.folder / "old.pfm").write_bytes(old)
    result = command(*arguments, weights=weights)
    assert result.returncode == 1
    assert message in result.stderr
    assert (command.folder / "old.pfm").read_bytes() == old


@pytest.mark.parametrize("name", ["cut.exr", "cut.pfm", "cut.png"])
def test_the_command_refuses_a_picture_that_is_cut_short(command, name):
    command("--ldr", "in.pfm", "-o", name)
    (command.folder / name).write_bytes((command.folder / name).read_bytes()[:-60])
    assert f"cannot read '{name}'" in command("--ldr", name, "-o", "out.pfm").stderr
