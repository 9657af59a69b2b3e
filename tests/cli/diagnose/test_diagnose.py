"""`warpfit diagnose`. The texts are our own, in the formats of the tools that print them."""

import re
import textwrap

import pytest

NO_IMAGE = "RuntimeError: CUDA error: no kernel image is available for execution on the device\n"
TOO_NEW = "CUDA error: the provided PTX was compiled with an unsupported toolchain.\n"
INSUFFICIENT = "CUDA driver version is insufficient for CUDA runtime version\n"
RESOURCES = "CUDA error: too many resources requested for launch\n"


def smi(name, driver):
    return (
        f"| NVIDIA-SMI {driver}     Driver Version: {driver}     CUDA Version: 12.2 |\n"
        f"|   0  {name}        Off | 00000000:01:00.0  On |                  N/A |\n"
    )


def torch_warning(name, arch, targets):
    return (
        f"{name} with CUDA capability {arch} is not compatible with the current PyTorch "
        f"installation.\nThe current PyTorch install supports CUDA capabilities {targets}.\n"
    )


def ptxas_log(name, registers):
    return (
        f"ptxas info    : Compiling entry function '{name}' for 'sm_90'\n"
        f"ptxas info    : Function properties for {name}\n"
        "    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n"
        f"ptxas info    : Used {registers} registers, used 1 barriers\n"
    )


@pytest.fixture
def finding(warpfit):
    """The one finding for a text. `said` is its cause and its cure."""

    def ask(text, *flags):
        (found,) = warpfit.json("diagnose", *flags, stdin=text)["findings"]
        return found | {"said": f"{found['cause']} {found['cure']}"}

    return ask


FILES = [
    ("no_kernel_image", "--gpu=GTX 1650", "no_code", ["sm_75", "warpfit fits"]),
    ("torch_not_compatible", None, "no_code", ["RTX 5070", "newest is sm_90", "12.8", "570"]),
    ("ptx_toolchain", None, "driver_too_old", ["560", "12.2"]),
    ("hip_no_binary", None, "no_code", ["gfx1031", "gfx90a", "=10.3.0", "unsupported"]),
    ("hip_invalid_function", "--gpu=RX 6700 XT", "no_code", ["--offload-arch=gfx1031"]),
    ("invalid_configuration", None, "invalid_configuration", ["65,535", "warpfit calc"]),
    ("cooperative", "--gpu=h20", "cooperative_grid", ["78 SMs"]),
    # 104 registers round to 3,328 a warp, so each quarter of the file holds 4 warps.
    ("sycl_registers", None, "registers_per_block", ["at most 512 threads"]),
    ("xla_shared", None, "shared_memory", ["37,888 over"]),
    ("cute_shared", None, "shared_memory", ["13,312 over"]),
    ("tilelang_shared", "--gpu=h100", "shared_memory", ["29,696 over", "num_stages"]),
    ("warp_shared", None, "shared_memory", ["static", "only 128"]),
    ("inductor", None, "shared_memory", ["46,080 over", "kernel_options"]),
]


def prefixed(text):
    return "".join(
        f"2025-03-01T09:30:00.12Z \x1b[31m{line}\x1b[0m\r\n" for line in text.splitlines()
    )


def cut_at(width):
    return lambda text: "".join(
        line[at : at + width] + "\n"
        for line in text.splitlines()
        for at in range(0, len(line), width)
    )


def word_wrapped(text):
    return "".join(
        textwrap.fill(line, 53, break_on_hyphens=False) + "\n" for line in text.splitlines()
    )


def in_traceback(text):
    frame = '  File "/srv/app/model.py", line 3090, in forward\n    return self.T4(x)  # L40\n'
    return "Traceback (most recent call last):\n" + frame.replace("# ", "#") * 2000 + text


@pytest.mark.parametrize(
    "change", [str, prefixed, cut_at(80), cut_at(60), word_wrapped, in_traceback]
)
def test_each_message_however_it_was_pasted(finding, fixtures, change):
    for name, flag, code, words in FILES:
        text = change((fixtures / "errors" / f"{name}.txt").read_text())
        found = finding(text, *filter(None, [flag]))
        assert (found["code"], [w for w in words if w not in found["said"]]) == (code, []), name


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("cupy.CUDADriverError: CUDA_ERROR_NO_BINARY_FOR_GPU: no kernel image", "no_code"),
        ("code=209(cudaErrorNoKernelImageForDevice)", "no_code"),
        ("ERROR: CUDA kernel mul has no device code compatible with CUDA arch 520.", "no_code"),
        (
            "rocBLAS error: Cannot read /a/TensileLibrary.dat: Illegal seek for GPU arch : gfx1032",
            "no_code",
        ),
        ("CUDA_ERROR_UNSUPPORTED_PTX_VERSION", "driver_too_old"),
        ("ptxas fatal : Unsupported .version 8.5; current version is '8.2'", "driver_too_old"),
        (
            "nvidia-container-cli: requirement error: unsatisfied condition: cuda>=12.6",
            "driver_too_old",
        ),
        ("CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES", "registers_per_block"),
        ("ERROR: Number of threads per block exceeds kernel limit (1024 > 640).", "block_size"),
        ("out of resource: threads, Required: 1024, Hardware limit: 512.", "block_size"),
        ("out of resource: tensor memory, Required: 704, Hardware limit: 512.", "tensor_memory"),
        ("cuLaunchKernel failed: invalid argument", "invalid_configuration"),
        ("cuLaunchKernelEx: CUDA_ERROR_INVALID_VALUE", "invalid_configuration"),
        ("LaunchError: cuLaunchGrid failed: launch out of resources", "registers_per_block"),
        ("GEMM requires 110592 bytes shared memory but device supports 101376", "shared_memory"),
        ("hipErrorInvalidConfiguration", "invalid_configuration"),
        ("a kernel launch error has occurred due to cluster misconfiguration", "cluster_size"),
        ('static assertion failed with "SMEM usage exceeded capacity."', "shared_memory"),
        ("cudaFuncSetAttribute() returned error: invalid argument", "shared_memory"),
        (
            "ptxas error : Entry function 'k' uses too much shared data (0xd000 bytes, 0xc000 max)",
            "shared_memory",
        ),
        ("Ignoring visible gpu device. The minimum required Cuda capability is 3.5.", "no_code"),
        ("rocBLAS error: Could not load /a/TensileLibrary_lazy_gfx1103.dat", "no_code"),
        ("XlaRuntimeError: Shared memory requested exceeds device resources", "shared_memory"),
    ],
)
def test_other_wordings(finding, text, code):
    assert finding(text)["code"] == code


@pytest.mark.parametrize(
    "text",
    [
        "Segmentation fault",
        "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB",
        "CUDA error: an illegal memory access was encountered\n" + smi("Tesla T4", "535.104.05"),
        "CUDA error: invalid argument",
        "Failed to launch the server.\nOSError: Invalid argument",
        "Error: Failed to launch the browser process: Invalid argument",
        "FATAL: the database asks for too much shared memory",
        "redis: giving up, due to cluster misconfiguration",
        "Unexpected bus error in worker. This might be caused by insufficient shared memory (shm).",
        "ValueError: invalid configuration: no such kernel image on disk",
        "ptxas warning : Registers are spilled to local memory in function 'k', 8 bytes spill "
        "stores, 8 bytes spill loads\nKilled",
        "",
    ],
)
def test_an_unrelated_error_gets_no_cause(warpfit, text):
    done = warpfit("diagnose", stdin=text, status=2)
    assert not done.stdout
    assert "shared memory" in done.stderr


def test_a_file_an_argument_and_no_command(warpfit, fixtures, tmp_path):
    path = fixtures / "errors/xla_shared.txt"
    (tmp_path / "utf16").write_bytes(path.read_text().encode("utf-16"))
    forms = [
        ("diagnose", path),
        (path,),
        (tmp_path / "utf16",),
        ("diagnose", *path.read_text().split()),
    ]
    assert len({warpfit(*form).stdout for form in forms}) == 1
    assert "absent.txt" in warpfit("diagnose", "absent.txt", status=2).stderr
    (tmp_path / "log").write_text(ptxas_log("k", 32) + RESOURCES)
    assert "kernels" in warpfit.json(tmp_path / "log")


@pytest.mark.parametrize(
    "text",
    [
        torch_warning("NVIDIA GeForce GTX 1080", "sm_61", "sm_75 sm_80 sm_120 compute_120"),
        "Found GPU0 Tesla V100-SXM2-16GB which is of compute capability (CC) 7.0.\nThe following "
        "list shows the CCs this version of PyTorch was built for and the hardware CCs it "
        "supports:\n- 7.5 which supports hardware CC >=7.5,<8.0\n"
        "- 8.0 which supports hardware CC >=8.0,<9.0\n",
        "Found GPU0 Quadro P2000 which is of cuda capability 6.1.\nMinimum and Maximum cuda "
        "capability supported by this version of PyTorch is\n(7.0) - (12.0)\n",
        'File "/env/torch/nn/functional.py"\n'
        + NO_IMAGE
        + smi("NVIDIA GeForce GTX 1060", "580.65.06"),
    ],
)
def test_an_old_card_is_not_told_to_upgrade(finding, text):
    cure = finding(text)["cure"]
    assert "cu126" in cure
    assert not re.search(r"\bor later|[Uu]pgrade|newer PyTorch", cure)


def test_a_card_that_no_pytorch_supports(finding):
    found = finding(
        "Found GPU0 GeForce GT 650M which is of cuda capability 3.0.\nPyTorch no longer supports "
        "this GPU because it is too old.\nThe minimum cuda capability that we support is 3.5.\n"
    )
    assert "oldest is sm_35" in found["cause"]
    assert "CUDA 10.2 or older" in found["cure"]


@pytest.mark.parametrize("rank", ["", "0: ", "(Worker pid=71) "])
def test_a_warning_about_a_gpu_that_the_build_covers(finding, rank):
    found = finding(
        f"{rank}Found GPU0 NVIDIA GB10 which is of cuda capability 12.1.\n{rank}Minimum and "
        f"Maximum cuda capability supported by this version of PyTorch is\n{rank}(8.0) - (12.0)\n"
    )
    assert "has code that runs on" in found["cause"]


def test_a_radeon_is_not_taken_for_an_old_geforce(finding):
    found = finding(
        "Found GPU0 Radeon RX 580 which is of cuda capability 3.0.\nPyTorch no longer supports "
        "this GPU because it is too old.\nThe minimum cuda capability that we support is 3.5.\n"
    )
    assert "gfx803" in found["cause"]
    assert "CUDA" not in found["said"]


def test_a_gap_in_the_middle_of_a_list_is_not_cured_by_any_newer_build(finding):
    assert "or later" not in finding(torch_warning("H100", "sm_90", "sm_80 sm_100"))["cure"]


@pytest.mark.parametrize(
    ("build", "flag"),
    [
        (
            "nvcc -gencode arch=compute_52,code=sm_52 -o a a.cu",
            "-gencode arch=compute_50,code=sm_50",
        ),
        ("nvcc -arch=sm_75 a.cu", "-gencode arch=compute_50,code=sm_50"),
        ('cmake -DCMAKE_CUDA_ARCHITECTURES="75;86" ..', "-DCMAKE_CUDA_ARCHITECTURES=50"),
        ('TORCH_CUDA_ARCH_LIST="8.0 9.0+PTX" pip install .', "TORCH_CUDA_ARCH_LIST=5.0"),
    ],
)
def test_the_flag_is_in_the_builds_own_words(finding, build, flag):
    found = finding(f"{build}\n{NO_IMAGE}", "--gpu", "GTX 750 Ti")
    assert found["cure"].endswith(flag)
    assert "CUDA 12.9 or older" in found["cure"]


def test_a_build_line_that_covers_the_gpu_is_not_blamed(finding):
    found = finding(f"nvcc -arch=sm_75 a.cu\n{NO_IMAGE}", "--gpu", "h100")
    assert "has code that runs on" in found["cause"]


@pytest.mark.parametrize(
    ("machine", "gpu"),
    [
        (smi("NVIDIA GeForce RTX 3080 Ti", "535.104.05"), "RTX 3080 Ti"),
        ("GPU 0: NVIDIA A100-SXM4-80GB (UUID: GPU-0)", "A100 SXM4 80GB"),
        ('Device 0: "Card"\n  CUDA Capability Major/Minor version number:    6.1', "sm_61"),
        ("It happens on my gtx 1070.", "GTX 1070"),
        ("It fails on an RTX-5080", "RTX 5080"),
        ("AMD Ryzen 7 7840HS w/ Radeon 780M Graphics\nNVIDIA GeForce RTX 5060", "RTX 5060"),
        ("It works on an RTX 3090, but not on an RTX 5090.", None),
        ("NVIDIA GeForce GT 730", None),
    ],
)
def test_the_gpu_is_taken_from_the_text(finding, machine, gpu):
    assert finding(f"{machine}\n{NO_IMAGE}")["gpu"] == gpu


# From the release notes of CUDA 12.0, 12.8, 12.9 and 13.0.
@pytest.mark.parametrize(
    ("target", "toolkit"),
    [
        ("compute_120", "12.8 or later"),
        ("compute_90a", "12.0 or later"),
        ("compute_100f", "12.9 or later"),
        ("compute_101", "12.9,"),
        ("compute_70", "12.9,"),
    ],
)
def test_a_target_that_the_compiler_refuses(finding, target, toolkit):
    found = finding(f"nvcc fatal   : Unsupported gpu architecture '{target}'")
    assert f"CUDA {toolkit}" in found["cure"]
    assert "too new" not in found["cause"]  # CUDA 8 refuses compute_70 in the same words.


@pytest.mark.parametrize("target", ["compute_85", "sm_80a", "compute_90f", "compute_190"])
def test_a_target_that_no_toolkit_has_is_not_blamed_on_the_compiler(finding, target):
    found = finding(f"nvcc fatal   : Unsupported gpu architecture '{target}'")
    assert "mistyped" in found["cause"]
    assert "CUDA" not in found["cure"]


def test_rocminfo_names_the_gpu(finding):
    found = finding("HIP error: invalid device function\n  Name:      gfx1103\n")
    assert "HSA_OVERRIDE_GFX_VERSION=11.0.2" in found["cure"]


# A runtime needs a driver of its major release, and PTX one of its own.
@pytest.mark.parametrize(
    ("text", "said", "not_said"),
    [
        (INSUFFICIENT + smi("Tesla T4", "470.82.01") + "torch 2.5.1+cu124", "driver 525", "550"),
        (INSUFFICIENT + smi("Tesla T4", "535.104.05") + "torch 2.5.1+cu124", "container", "550"),
        (TOO_NEW + smi("Tesla T4", "535.104.05") + "torch 2.5.1+cu124", "driver 550", "container"),
        (INSUFFICIENT + smi("Tesla K80", "470.82.01"), "CUDA 11.4 or older", "Update"),
        ("The NVIDIA driver on your system is too old (found version 11040).", "11.4", "container"),
        (
            TOO_NEW + "CUDA Driver Version / Runtime Version    12.2 / 12.8",
            "driver 570",
            "container",
        ),
    ],
)
def test_the_driver(finding, text, said, not_said):
    found = finding(text)
    assert said in found["said"]
    assert not_said not in found["said"]


def test_an_error_with_its_log(finding):
    """168 registers are 5,376 a warp, so each quarter of the file holds 3 warps."""
    found = finding(ptxas_log("small", 32) + ptxas_log("trace_rays", 168) + RESOURCES)
    assert (found["kernel"], found["limit"]) == ("trace_rays", 384)
    assert finding(ptxas_log("small", 32) + RESOURCES)["kernel"] is None


@pytest.mark.parametrize(
    ("flags", "named"), [("--driver=new", "--driver"), ("--gpu=t4,a100", "--gpu")]
)
def test_a_bad_flag(warpfit, flags, named):
    assert named in warpfit("diagnose", flags, stdin=NO_IMAGE, status=2).stderr


def test_the_limit(warpfit):
    assert "16 MiB" in warpfit("diagnose", stdin="x" * (2**24 + 1), status=2).stderr


def test_pasted_text_stays_text(warpfit):
    text = ptxas_log("a\x1b]0;<b>", 168) + RESOURCES
    assert "\x1b" not in warpfit("diagnose", stdin=text).stdout
    assert "<b>" not in warpfit("diagnose", "--format", "markdown", stdin=text).stdout
