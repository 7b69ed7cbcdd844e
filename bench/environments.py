"""The environments that contain the peers. Each is created on first use."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from results import BenchError

ROOT = Path(__file__).resolve().parent.parent
REQUIREMENTS = ROOT / "bench" / "requirements.txt"

# PyPI's PyTorch uses MKL, which is the slower BLAS on some AMD processors.
OPENBLAS_PYTORCH_PACKAGES = [
    f"python={sys.version_info.major}.{sys.version_info.minor}",
    "numpy",
    "threadpoolctl",
    "libblas=*=*openblas",
    "pytorch=*=cpu_generic*",
]


def get_interpreter(directory: Path) -> Path:
    python = directory.resolve() / "bin" / "python"
    if not python.exists():
        raise BenchError(f"{python} does not exist")
    return python


def create_environment(directory: Path, packages: str, *commands: Sequence[str | Path]) -> Path:
    """Runs `commands` unless `directory` already has `packages`. Returns its interpreter."""
    stamp = directory / "inputs"
    if not stamp.exists() or stamp.read_text() != packages:
        print(f"Installing peers into {directory}", file=sys.stderr)
        shutil.rmtree(directory, ignore_errors=True)
        for command in commands:
            if subprocess.run(command, stdout=sys.stderr, check=False).returncode != 0:
                raise BenchError(f"{command[0]} failed to create {directory}")
        stamp.write_text(packages)
    return get_interpreter(directory)


def find_peers_python(override: Path | None) -> Path:
    """The interpreter of the environment `override`, or else of a venv with REQUIREMENTS."""
    if override:
        return get_interpreter(override)
    directory = ROOT / "build" / "peers"
    return create_environment(
        directory,
        REQUIREMENTS.read_text(),
        [sys.executable, "-m", "venv", directory],
        [directory / "bin" / "pip", "install", "--quiet", "--requirement", REQUIREMENTS],
    )


def find_openblas_pytorch_python(override: Path | None) -> Path | None:
    """The same for conda-forge's OpenBLAS build of PyTorch, which is optional."""
    if override:
        return get_interpreter(override)
    directory = ROOT / "build" / "peers-openblas"
    conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    try:
        if conda is None:
            raise BenchError("it needs micromamba, mamba or conda")
        options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
        command = [conda, "create", *options, f"--prefix={directory}", *OPENBLAS_PYTORCH_PACKAGES]
        return create_environment(directory, " ".join(OPENBLAS_PYTORCH_PACKAGES), command)
    except BenchError as error:
        print(f"PyTorch's OpenBLAS build is not measured: {error}", file=sys.stderr)
        return None
