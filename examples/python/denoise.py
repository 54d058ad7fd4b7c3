"""Renders a noisy scene with a kernel, denoises it, and saves the two side by side.

python denoise.py rt_hdr_alb_nrm.tza scene.png
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

import ingot

WIDTH, HEIGHT, SAMPLES = 400, 280, 16

weights, output = sys.argv[1:]
color, albedo, normal, clean = np.empty((4, HEIGHT, WIDTH, 3), np.float32)
ingot.compile_file(Path(__file__).with_name("render.metal")).render(
    color, albedo, normal, SAMPLES, threads=(WIDTH, HEIGHT)
)
ingot.Denoiser(weights, "cpu")(color, albedo, normal, out=clean)

both = np.concatenate([color, clean], axis=1).clip(0, 1) ** (1 / 2.2)
Image.fromarray((both * 255).round().astype(np.uint8)).save(output)
