"""What the benchmarks of graphs and of the denoiser share."""

import time
from collections.abc import Callable, Mapping

import torch


def compare(
    title: str, peers: Mapping[str, Callable[[], object]], device: str, rounds: int, calls: int = 1
) -> None:
    """The peers take turns and the best time of each counts. Ratios are to the first's."""
    wait: Callable[[], None] = torch.cuda.synchronize if device == "cuda" else lambda: None
    wall, processor = dict.fromkeys(peers, float("inf")), dict.fromkeys(peers, float("inf"))
    for _ in range(rounds):
        for name, function in peers.items():
            if device == "cpu":
                # OpenMP's threads spin on after their work, which would cost the next peer a core.
                time.sleep(0.05)
                function()
            wait()
            start, processor_start = time.perf_counter(), time.process_time()
            for _ in range(calls):
                function()
            wait()
            wall[name] = min(wall[name], (time.perf_counter() - start) / calls)
            processor[name] = min(processor[name], (time.process_time() - processor_start) / calls)
    print(title)
    first = next(iter(wall.values()))
    for name, seconds in wall.items():
        busy = f"{processor[name] * 1e3:12.3f} ms on all cores" if device == "cpu" else ""
        print(f"  {name:<24}{seconds * 1e3:10.3f} ms{seconds / first:7.2f}x{busy}", flush=True)
