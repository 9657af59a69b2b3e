"""Kernels whose source shows whether ptxas can size their stacks: not those named open_*."""

from __future__ import annotations

from collections.abc import Iterable

ARRAY = "int b[64] = {}; for (int i = 0; i < n; i++) b[p[i]] += 1;"
FILL = "for (int i = 0; i < n; i++) a[i] = p[i];"
ALLOCA = "int* a = (int*)alloca(n * 4);" + FILL
CONSTANT = 'int* a; asm volatile("alloca.u64 %0, 64; cvta.local.u64 %0, %0;" : "=l"(a));' + FILL
CALLEES = {
    "fib": "return n < 2 ? p[n] : fib(n - 1, p) * fib(n - 2, p);",
    "local": ARRAY + "return b[3];",
    "grown": ALLOCA + "return a[p[1]];",
    "outer": "return grown(n + 1, p) * p[4];",
}
KERNELS = {
    "none": "p[n] = 1;",
    "divides": "*(double*)p = 1.0 / n;",
    "fixed": ARRAY + "p[0] = b[3];",
    "fixed_callee": "p[0] = local(n, p);",
    "open_recursion": "p[0] = fib(n, p);",
    "open_recursion_and_array": ARRAY + "p[0] = fib(b[3], p);",
    "open_callee": "p[0] = grown(n, p);",
    "open_deeper_callee": "p[0] = outer(n, p);",
    "open_own": ALLOCA + "p[0] = a[p[1]];",
    "open_own_and_array": ARRAY + ALLOCA + "p[0] = a[b[3]];",
    "open_own_in_a_loop": "for (int j = 0; j < p[7]; j++) {" + ALLOCA + "p[j] = a[p[1]]; }",
    "open_own_of_constant_size": CONSTANT + "p[0] = a[p[1]];",
}


def source_of(kernels: Iterable[str]) -> str:
    lines = [
        f"static __device__ __noinline__ int {name}(int n, int* p) {{ {body} }}"
        for name, body in CALLEES.items()
    ]
    lines += [
        f'extern "C" __global__ void {name}(int* p, int n) {{ {KERNELS[name]} }}'
        for name in kernels
    ]
    return "\n".join(lines)
