import pytest
import torch
from conftest import ADD, finish, needs_cuda, start_python

import ingot

pytestmark = needs_cuda
BUSY_CYCLES = 400_000_000


def test_a_launch_follows_the_current_stream_and_does_not_wait(add):
    x = torch.ones(1000, device="cuda")
    add(x, x, x)
    torch.cuda.synchronize()
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        add(x, x, x)
        x.fill_(1)
        torch.cuda._sleep(BUSY_CYCLES)
        x.fill_(5)
        add(x, x, x)
        assert not stream.query()
        assert (x == 10).all()


def test_a_launch_is_captured_in_a_graph(add):
    x, step = torch.zeros(1000, device="cuda"), torch.ones(1000, device="cuda")
    add(x, x, step)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        add(x, x, step)
    for _ in range(3):
        graph.replay()
    assert (x == 4).all()


def test_mixed_devices_are_refused_but_a_scalar_tensor_travels(add):
    x = torch.ones(1, device="cuda")
    with pytest.raises(ingot.ArgumentError, match="'b' is on cpu, but 'out' is on cuda:0"):
        add(x, x, torch.ones(1))
    add(x, x, torch.tensor(2.0))
    assert x.item() == 3


def test_a_fault_is_raised_by_the_next_call_and_the_context_lives(add):
    x = torch.ones(4, device="cuda")
    add(x, x, x, threads=64)
    torch.cuda.synchronize()
    with pytest.raises(ingot.KernelError, match="out of bounds"):
        add(x, x, x)
    add(x, x, x)
    assert x.tolist() == [4] * 4


def test_a_fault_that_nothing_raised_is_printed_at_exit():
    script = f"import ingot; ingot.compile_shader({ADD!r}).add(x, x, x, threads=64)"
    script = "import torch; x = torch.ones(4).cuda(); " + script
    assert "out of bounds" in finish(start_python(script))[1]


def test_cupy_arrays_and_buffers_mix_with_tensors(add):
    cupy = pytest.importorskip("cupy")
    out, buffer = cupy.zeros(4, "float32"), ingot.Buffer(16, "cuda")
    buffer.write(torch.ones(4))
    add(out, torch.arange(4.0, device="cuda"), buffer)
    assert out.tolist() == [1, 2, 3, 4]
