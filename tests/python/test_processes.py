import multiprocessing
import pickle
import shutil

import numpy as np
import pytest
from conftest import ADD, finish, start_python

import ingot


def doubled(add):
    x = np.arange(100_000, dtype=np.float32)
    add(x, x, x)
    return x[-1]


def test_a_pickle_carries_includes_options_and_constants(tmp_path):
    folder = tmp_path / "shaders"
    (folder / "more").mkdir(parents=True)
    (folder / "near.h").write_text("#include <far.h>\nconstant int ones [[function_constant(0)]];")
    (folder / "more" / "far.h").write_text("#define HUNDREDS 100")
    (folder / "k.metal").write_text(
        '#include "near.h"\nkernel void k(device int* x) { *x = HUNDREDS + TENS + ones; }'
    )
    library = ingot.compile_file(folder / "k.metal", defines={"TENS": 20}, include_dirs=[folder / "more"])
    (tmp_path / "pickle").write_bytes(pickle.dumps((library, library.kernel("k", {"ones": 3}))))
    shutil.rmtree(folder)
    script = """
import array, pickle, sys
library, kernel = pickle.load(open(sys.argv[1], "rb"))
for each in kernel, library.kernel("k", {0: 4}):
    each(x := array.array("i", [0]))
    print(x[0])
assert "torch" not in sys.modules and "numpy" not in sys.modules
"""
    process = start_python(script, tmp_path / "pickle", INGOT_CACHE_DIR=str(tmp_path / "cache"))
    assert finish(process)[0].split() == ["123", "124"]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_kernels_run_in_forked_workers(add):
    assert doubled(add) == 199_998
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(doubled, [add] * 4).get(timeout=60) == [199_998] * 4


def test_a_distributed_worker_is_served_by_the_cache_that_another_filled(tmp_path):
    script = f"""
import os, pathlib, sys, torch, torch.distributed as group
rank, folder = int(sys.argv[1]), pathlib.Path(sys.argv[2])
group.init_process_group("gloo", init_method=(folder / "store").as_uri(), rank=rank, world_size=2)
def entries():
    return {{(path, path.stat().st_ino) for path in (folder / "cache").rglob("*") if path.is_file()}}
x, message = torch.full((4,), 1.0 + rank), [None, None]
if rank == 0:
    import ingot
    add = ingot.compile_shader({ADD!r}).add
    add(x, x, x)
    message = [add, entries()]
group.broadcast_object_list(message)
if rank == 1:
    message[0](x, x, x)
    assert message[1] and entries() == message[1]
group.all_reduce(x)
print(x[0].item())
group.destroy_process_group()
"""
    environment = {"INGOT_CACHE_DIR": str(tmp_path / "cache"), "GLOO_SOCKET_IFNAME": "lo"}
    workers = [start_python(script, rank, tmp_path, **environment) for rank in range(2)]
    assert [finish(worker)[0] for worker in workers] == ["6.0\n"] * 2


@pytest.mark.parametrize("order", ["ingot_works(); others_work()", "others_work(); ingot_works()"])
def test_it_loads_beside_other_copies_of_llvm(order, tmp_path):
    pytest.importorskip("numba")
    script = f"""
import importlib.util, numpy
def ingot_works():
    import ingot
    ingot.compile_shader({ADD!r}).add(x := numpy.ones(1, "float32"), x, x)
    print(x[0])
def others_work():
    if importlib.util.find_spec("triton"):
        from triton._C.libtriton import llvm
        llvm.init_targets()
    import numba
    print(numba.njit(lambda x: x + x)(1.0))
{order}
"""
    assert finish(start_python(script, INGOT_CACHE_DIR=str(tmp_path)))[0].split() == ["2.0"] * 2


def test_the_command_comes_with_the_package():
    assert "cpu" in finish(start_python("from ingot.__main__ import main; main()", "devices"))[0]
