import math
import re
from collections.abc import Sequence
from typing import Any, Literal, get_args

from ingot import _core
from ingot._errors import ArgumentError

# In the order of the enumerations in ingot/texture.h.
Filter = Literal["nearest", "linear"]
MipFilter = Literal["none", "nearest", "linear"]
Address = Literal["clamp_to_edge", "clamp_to_zero", "clamp_to_border", "repeat", "mirrored_repeat"]
BorderColor = Literal["transparent_black", "opaque_black", "opaque_white"]
CompareFunc = Literal[
    "never", "less", "less_equal", "greater", "greater_equal", "equal", "not_equal", "always"
]

_CHANNELS = {1: "R", 2: "RG", 4: "RGBA"}
_ENCODINGS = {
    "uint8": "8Unorm",
    "int8": "8Snorm",
    "uint16": "16Unorm",
    "int16": "16Snorm",
    "uint32": "32Uint",
    "int32": "32Sint",
    "float16": "16Float",
    "float32": "32Float",
}
_AXES = {
    "texture1d": ["width"],
    "texture_buffer": ["width"],
    "texture2d": ["height", "width"],
    "texturecube": ["face", "height", "width"],
    "texture3d": ["depth", "height", "width"],
}


class Texture(_core.Texture):
    """A contiguous array seen as a texture, without a copy.

    Its axes are [layer,] [face or depth,] [height,] width [, channel], as `type` has them. `format` is a name
    of MTLPixelFormat, such as "RGBA8Unorm"; by default it follows from the dtype and the channels. With mip
    levels, `pixels` holds them one after another, and `shape` is that of the first.
    """

    def __init__(
        self,
        pixels: object,
        format: str | None = None,
        *,
        type: str = "texture2d",
        shape: Sequence[int] | None = None,
        mip_levels: int = 1,
    ) -> None:
        try:
            dtype, own_shape, _, _ = _core.describe(pixels)
        except ArgumentError as error:
            raise ArgumentError(f"Texture: pixels {error}") from None
        shape = list(own_shape if shape is None else shape)
        axes = _AXES.get(type.removesuffix("_array").replace("depth", "texture"))
        if axes is None:
            raise ArgumentError(
                f"Texture: there is no type '{type}'; names are MSL's, such as texture2d_array"
            )
        if type.endswith("_array"):
            axes = ["layer", *axes]
        extents = dict(zip(axes, shape, strict=False))
        if len(shape) - len(axes) not in (0, 1) or extents.get("face", 6) != 6:
            raise ArgumentError(
                f"Texture: a {type} needs the axes {', '.join(axes)}[, channel], but got {shape}"
            )

        channels = math.prod(shape[len(axes) :])
        if format is None:
            if channels not in _CHANNELS or dtype not in _ENCODINGS:
                raise ArgumentError(f"Texture: Metal has no pixel format of {channels} channels of {dtype}")
            format = _CHANNELS[channels] + _ENCODINGS[dtype]
        given = channels * int(re.sub(r"\D", "", dtype) or 8) // 8
        if given != (needed := _core.bytes_per_pixel(format)):
            raise ArgumentError(f"Texture: {format} needs {needed} bytes a pixel, but the array has {given}")
        width, height, depth, layers = (
            extents.get(axis, 1) for axis in ("width", "height", "depth", "layer")
        )
        super().__init__(pixels, format, type, width, height, depth, layers, mip_levels)


class Sampler(_core.Sampler):
    """The keywords and their values are MSL's. `address` may be one for each axis."""

    def __init__(
        self,
        filter: Filter = "nearest",
        address: Address | tuple[Address, Address, Address] = "clamp_to_edge",
        *,
        min_filter: Filter | None = None,
        mip_filter: MipFilter = "none",
        border_color: BorderColor = "transparent_black",
        compare_func: CompareFunc = "never",
        coord: Literal["normalized", "pixel"] = "normalized",
        lod_clamp: tuple[float, float] = (0, 1000),
    ) -> None:
        super().__init__(
            _number(filter, Filter),
            _number(min_filter or filter, Filter),
            _number(mip_filter, MipFilter),
            [_number(mode, Address) for mode in ([address] * 3 if isinstance(address, str) else address)],
            _number(border_color, BorderColor),
            _number(compare_func, CompareFunc),
            _number(coord, Literal["normalized", "pixel"]) == 0,
            *lod_clamp,
        )


def _number(name: str, choices: Any) -> int:
    if name not in get_args(choices):
        raise ArgumentError(f"Sampler: needs one of {', '.join(get_args(choices))}, but got {name!r}")
    return get_args(choices).index(name)
