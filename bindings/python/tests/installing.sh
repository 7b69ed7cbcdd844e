#!/usr/bin/env bash
# Installs the package by each method that the manual gives, into a new environment outside the
# checkout, and trains on the digits there. The git URL installs the latest commit.
set -euo pipefail

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH
export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_QUIET=1

# test_install NAME SOURCE
test_install() {
    python3 -m venv "$1"
    "$1/bin/pip" install "$2"
    "$1/bin/python" - "$1" "$root/examples/data" <<'END'
import sys
import origann

method, directory = sys.argv[1:]
train, test = (
    origann.Dataset.read(f"{stem}-images.idx.gz", f"{stem}-labels.idx.gz")
    for stem in (f"{directory}/digits20-train", f"{directory}/digits20-test")
)
model = origann.Model.for_data(train)
model.fit(train)
accuracy = model.evaluate(test)["accuracy"]
print(f"{method}: accuracy {accuracy:.1%}, with {origann.build_info('blas')}")
assert accuracy > 0.95
if method == "wheel":
    with open("/proc/self/maps") as maps:
        assert any("origann.libs/libopenblas" in line for line in maps)
END
}

test_install directory "$root"
test_install git "git+file://$root"

python3 -m venv tools
tools/bin/pip install auditwheel patchelf
tools/bin/pip wheel --no-deps --wheel-dir built "$root/bindings/python"
PATH=$scratch/tools/bin:$PATH auditwheel repair --wheel-dir repaired built/*.whl 2>repair.log ||
    { cat repair.log >&2 && exit 1; }
test_install wheel repaired/*.whl
ls -sh repaired
