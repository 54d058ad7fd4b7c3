"""The operations that ingot.Denoiser is made of."""

from ingot._core import Convolution, autoexposure, copy_image, pool, process_input, process_output, upsample

__all__ = ["Convolution", "autoexposure", "copy_image", "pool", "process_input", "process_output", "upsample"]
