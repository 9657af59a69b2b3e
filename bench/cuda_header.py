#!/usr/bin/env python3
"""What each header adds to nvcc's time for a small file. Needs nvcc (NVCC).

The standard headers are those that the interface itself names: `Error` is a `std::runtime_error`,
and `Options` has a `std::optional`.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from common.measure import ROOT, Command, in_turns, tool

PROGRAM = """
__global__ void square(float* values) { values[threadIdx.x] *= values[threadIdx.x]; }
int main() { square<<<4, 256>>>(nullptr); }
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=Path, metavar="FOLDER", help="another checkout")
    parser.add_argument("--rounds", type=int, default=7, help="the best of this many counts")
    arguments = parser.parse_args()
    cases = [(ROOT, ""), (ROOT, "stdexcept optional"), (ROOT, "warpfit/cuda/nothrow.hpp")]
    cases += [(root, "warpfit/cuda.hpp") for root in (ROOT, arguments.beside) if root]
    with tempfile.TemporaryDirectory() as folder:
        commands: list[Command] = []
        for index, (root, headers) in enumerate(cases):
            source = Path(folder, f"{index}.cu")
            source.write_text("".join(f"#include <{name}>\n" for name in headers.split()) + PROGRAM)
            flags = ["-std=c++17", f"-I{root}/include", "-c", "-o", f"{source}.o"]
            commands.append([tool("nvcc"), *flags, source])
        plain, *costs = in_turns(commands, arguments.rounds)
    print(f"{plain.cpu:5.2f} s  with no header")
    for (root, headers), cost in zip(cases[1:], costs, strict=True):
        print(f"{cost.cpu - plain.cpu:+5.2f} s  {headers}{'' if root == ROOT else f' of {root}'}")


if __name__ == "__main__":
    main()
