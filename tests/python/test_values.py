import struct

import numpy as np
import pytest
from conftest import kernel

import ingot

PARAMETERS = "struct Parameters { uchar flag; float3 direction; short sizes[2]; };"
FIELDS = [("flag", "i8"), ("direction", "f8", 3), ("sizes", "i4", 2)]
PACKED = struct.pack("<B15x3f4x2h12x", 7, 1, 2, 3, -4, 5)


def bytes_seen(declaration, value, size):
    address = "x" if declaration.endswith("*") else "&x"
    echo = kernel(
        f"device uchar* out, constant {declaration} x",
        f"out[i] = ((constant uchar*){address})[i];",
        PARAMETERS,
    )
    out = np.zeros(size, np.uint8)
    echo(out, value)
    return out.tobytes()


@pytest.mark.parametrize(
    ("declaration", "value", "expected"),
    [
        ("float&", 3, struct.pack("f", 3)),
        ("float&", np.float64(0.1), struct.pack("f", 0.1)),
        ("float&", np.array(0.1, np.float32), struct.pack("f", 0.1)),
        ("half&", 0.1, struct.pack("e", 0.1)),
        ("bfloat&", 1.5, b"\xc0\x3f"),
        ("bool&", np.True_, b"\1"),
        ("short&", np.int64(-2), struct.pack("h", -2)),
        ("ulong&", 2**64 - 1, b"\xff" * 8),
        ("uint2&", (1, 2), struct.pack("2I", 1, 2)),
        ("float2&", np.complex64(1 + 2j), struct.pack("2f", 1, 2)),
        ("float2x2&", [[1, 2], [3, 4]], struct.pack("4f", 1, 2, 3, 4)),
        ("int*", [1, -2, 3], struct.pack("3i", 1, -2, 3)),
        ("short3*", [(1, 2, 3), (4, 5, 6)], struct.pack("3h2x3h", 1, 2, 3, 4, 5, 6)),
        ("Parameters&", {"sizes": [-4, 5], "flag": 7, "direction": (1, 2, 3)}, PACKED),
        ("Parameters&", (7, (1, 2, 3), (-4, 5)), PACKED),
        ("Parameters&", np.array((7, (1, 2, 3), (-4, 5)), FIELDS), PACKED),
        ("Parameters&", np.array([(7, (1, 2, 3), (-4, 5))], FIELDS)[0], PACKED),
        ("Parameters&", PACKED, PACKED),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_a_value_becomes_the_declared_type(declaration, value, expected):
    assert bytes_seen(declaration, value, len(expected)) == expected


@pytest.mark.parametrize(
    ("declaration", "value", "message"),
    [
        ("short&", 40000, "is 40000, which does not fit in int16"),
        ("short&", 1.5, "is 1.5, which does not fit"),
        ("ulong&", -1, "is -1, which does not fit"),
        ("ulong&", 2**64, "does not fit"),
        ("half&", 1e6, "does not fit in float16"),
        ("float&", 1j, "needs a number, but got complex"),
        ("uint2&", (1, 2, 3), "needs 2 values for uint2, but got 3"),
        ("int*", list(range(2000)), "at most 4096 bytes"),
        ("int*", [1, 2**31], "is 2147483648"),
        ("Parameters&", {"flag": 1}, "needs the fields .*direction"),
        ("Parameters&", (300, (1, 2, 3), (4, 5)), "has a field 'flag' that is 300"),
        ("Parameters&", b"abc", "48"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(declaration, value, message):
    with pytest.raises(ingot.ArgumentError, match=f"'x'.*{message}"):
        bytes_seen(declaration, value, 1)


def test_a_value_cannot_be_written(add):
    x = np.ones(1, np.float32)
    with pytest.raises(ingot.ArgumentError, match="'out' is written by the kernel, so it needs an array"):
        add([0.0], x, x)
