"""Which kernel is which after an edit. The names are as nvcc and clang mangle them."""

import pytest

from common.saved import codes, kernel, save

ANCHOR = kernel("anchor")


@pytest.fixture
def diff(warpfit, tmp_path):
    def run(old, new, *flags):
        sides = save(tmp_path / "a.json", ANCHOR, *old), save(tmp_path / "b.json", ANCHOR, *new)
        return warpfit.json("diff", *sides, *flags)

    return run


def outcome(result):
    moves = [(c["before"]["registers"], c["after"]["registers"]) for c in result["changed"]]
    return sorted(moves), *([k["registers"] for k in result[part]] for part in ("added", "removed"))


def lambdas(*registers, host="4stepPfi", file="lib.so"):
    return [
        kernel(f"_Z8for_eachIZ{host}EUliE{i - 1 if i else ''}_EviT_", count, file=file)
        for i, count in enumerate(registers)
    ]


def clang_lambdas(*registers):
    names = (f"_Z4eachIZ4stepvE{len(str(i)) + 2}$_{i}EvT_" for i in range(len(registers)))
    return [kernel(name, count) for name, count in zip(names, registers, strict=True)]


@pytest.mark.parametrize("make", [lambdas, clang_lambdas])
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ((10, 80, 12), (8, 10, 80, 12), ([], [8], [])),
        ((10, 80, 12), (80, 12), ([], [], [10])),
        ((10, 80, 12), (80, 12, 10), ([], [], [])),
        ((10, 80, 12), (8, 10, 128, 12), ([(80, 128)], [8], [])),
        ((32, 64), (64, 128), ([(32, 64), (64, 128)], [], [])),
        ((32, 64), (64, 64, 32), ([(32, 64)], [32], [])),
        (range(20, 34), (8, *range(20, 34)), ([], [8], [])),
    ],
)
def test_lambdas(diff, make, old, new, expected):
    assert outcome(diff(make(*old), make(*new))) == expected


def test_lambdas_whose_function_has_a_new_parameter(diff):
    result = diff(lambdas(10, 80), lambdas(8, 10, 128, host="4stepPfii"))
    assert outcome(result) == ([(10, 10), (80, 128)], [8], [])


def test_another_functions_lambda_is_another_kernel(diff):
    assert outcome(diff(lambdas(10), lambdas(80, host="5otherPfi"))) == ([], [80], [10])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("_ZN5mylib4v1_04workEPf", "_ZN5mylib4v1_14workEPf"),
        ("_ZN5mylib4workEPf", "_ZN5mylib2v24workEPf"),
        ("_ZN3lib2v14workENS0_4ArgsE", "_ZN3lib2v24workENS0_4ArgsEi"),
        ("_ZN3lib4workINS_1AEEEvv", "_ZN6lib_v24workINS_1AEEEvv"),
        ("_ZN3old4workEPf", "_ZN5fresh4workEPf"),
        ("_Z4workPf", "_Z4workIfEvPT_"),
        ("_Z4workIfEvPT_", "_Z4workIfLb0EEvPT_"),
        ("_Z4workIfLb0EEvPT_", "_Z4workIfEvPT_"),
        ("_Z4workILi128EEvPf", "_Z4workILi256EEvPf"),
        ("_Z10accumulatePfi", "_Z6gatherPfi"),
        ("row_norm", "row_norm_v2"),
        ("scale", "RescaleRows"),
    ],
)
def test_an_edited_name_does_not_hide_a_regression(diff, old, new):
    result = diff([kernel(old, 32)], [kernel(new, 64)])
    assert outcome(result) == ([(32, 64)], [], [])
    assert "formerly" in result["changed"][0]["message"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("_Z1kI{}Evv", "_Z1kI{}Lb0EEvv"),
        ("_Z1kI{}Evv", "_Z1kILi4E{}Evv"),
        ("_Z1kI6TraitsI{}ELi1EEvv", "_Z1kI6TraitsI{}Lb1EELi1EEvv"),
        ("_Z1kI{}Evv", "_Z5otherI{}Evv"),
    ],
)
def test_each_instance_of_a_template_follows(diff, old, new):
    before = [kernel(old.format("f"), 32), kernel(old.format("d"), 64)]
    after = [kernel(new.format("f"), 64), kernel(new.format("d"), 32)]
    assert outcome(diff(before, after)) == ([(32, 64), (64, 32)], [], [])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (["_Z5scalePf"], ["_Z4gemmPfS_i"]),
        (["_Z5scalePf"], ["_Z4gemmPf", "_Z4convPf"]),
        (["_Z4workIfEvv"], ["_Z4workIdEvv"]),
        (["_Z1kILi2EEvv", "_Z1kILi4EEvv"], ["_Z1kILi8EEvv", "_Z1kILi4EEvv"]),
        (["scale_kernel"], ["gemm_kernel"]),
        (["k3"], ["k4"]),
    ],
)
def test_no_guess_where_another_kernel_could_be_meant(diff, old, new):
    after = [kernel(name, 32 if name in old else 64) for name in new]
    assert diff([kernel(name) for name in old], after)["changed"] == []


def test_the_worse_copy_counts(diff):
    old = [kernel("k", 40, file="a.o")]
    assert outcome(diff(old, [*old, kernel("k", 128, file="b.o")])) == ([(40, 128)], [], [])
    assert outcome(diff(old, [*old, kernel("k", 32, file="b.o")])) == ([], [32], [])


def test_another_of_tritons_configurations_is_no_copy(diff):
    old = [kernel("mm", 40, metadata={"block_size": 128})]
    assert outcome(diff(old, [*old, kernel("mm", 128, metadata={"block_size": 256})]))[0] == []
    assert outcome(diff(old, [*old, kernel("mm", 128, metadata={"block_size": 128})]))[0] != []


@pytest.mark.parametrize(
    ("old", "new", "effect"),
    [
        ({}, {"launch_bound": 256}, "unknown"),
        ({"launch_bound": 512}, {"launch_bound": 256}, "unknown"),
        ({"registers": 64}, {"launch_bound": 256}, "unknown"),
        ({}, {"required_block_dims": [128, 1, 1]}, "unknown"),
        ({"launch_bound": 256}, {"launch_bound": 512}, "neutral"),
        ({}, {"launch_bound": 1024}, "neutral"),
    ],
)
def test_fewer_block_sizes_are_not_harmless(diff, old, new, effect):
    result = diff([kernel(**old)], [kernel(**new)])
    assert result["changed"][0]["effect"] == effect
    assert ("launch_bound_lowered" in codes(result["diagnostics"])) == (effect == "unknown")


def test_a_template_that_gained_an_argument_is_paired_though_an_instance_went(warpfit, tmp_path):
    """tile<N> becomes tile<N, float>, and tile<4> has no successor."""
    old = [kernel(f"_Z4tileILi{size}EEvv") for size in (1, 2, 4)]
    new = [kernel(f"_Z4tileILi{size}EfEvv") for size in (1, 2)]
    sides = save(tmp_path / "old.json", *old), save(tmp_path / "new.json", *new)
    result = warpfit.json("diff", *sides)
    assert [entry["demangled"] for entry in result["removed"]] == ["void tile<4>()"]
    assert result["added"] == []
