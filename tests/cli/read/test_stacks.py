"""Stacks that ptxas does not count."""

import pytest

from common.stacks import KERNELS, source_of


@pytest.mark.parametrize("flags", ["-arch=sm_75", "-arch=sm_90", "-arch=sm_120", "-arch=sm_86 -G"])
@pytest.mark.parametrize("names", [list(KERNELS), [name for name in KERNELS if "own" not in name]])
def test_a_stack_that_ptxas_does_not_count_is_dynamic(warpfit, compile_cuda, flags, names):
    """Without a kernel that has an alloca of its own, less of the code is searched."""
    cubin = compile_cuda(source_of(names), "k.cubin", "-cubin", *flags.split())
    kernels = warpfit.json(cubin)["kernels"]
    assert sorted(found["name"] for found in kernels) == sorted(names)
    for found in kernels:
        assert found["dynamic_stack"] == found["name"].startswith("open"), found["name"]
        assert found["stack_bytes"] != 0 or not found["dynamic_stack"]
