"""The cores to run on, and the environment that holds every side to a tier."""

import os
import platform
from pathlib import Path

AVX2_VARIABLES = {
    "ORIGANN_KERNELS": "avx2",
    "OPENBLAS_CORETYPE": "Haswell",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}
TIERS = {"native": {}, "avx2": AVX2_VARIABLES}
THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS")


def environment(tier: str, threads: int | None = None) -> dict[str, str]:
    """The environment of a child, free of settings that would hold a side back."""
    dropped = {*AVX2_VARIABLES, *THREAD_VARIABLES, "OPENBLAS_L2_SIZE", "PYTHONPATH", "PYTHONHOME"}
    kept = {name: value for name, value in os.environ.items() if name not in dropped}
    counts = dict.fromkeys(THREAD_VARIABLES, str(threads)) if threads else {}
    return kept | counts | TIERS[tier] | {"PYTHONNOUSERSITE": "1", "JAX_PLATFORMS": "cpu"}


def cores() -> list[int]:
    """One CPU of each core that this process may use."""
    by_core: dict[str, int] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        by_core.setdefault(siblings.read_text() if siblings.exists() else str(cpu), cpu)
    return list(by_core.values())


def processor() -> str:
    first = Path("/proc/cpuinfo").read_text().partition("\n\n")[0]
    pairs = (line.partition(":") for line in first.splitlines())
    fields = {key.strip(): value.strip() for key, _, value in pairs}
    name = fields.get("model name", platform.machine())
    if "cpu family" in fields:
        name += f" (family {fields['cpu family']}, model {fields.get('model')})"
    virtual = ", virtual machine" if "hypervisor" in fields.get("flags", "") else ""
    return f"{name}, {len(cores())} cores{virtual}"
