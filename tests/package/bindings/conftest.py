import json
import shutil

import pytest
from crates import write_crate
from installation import ROOT

CRATE = ROOT / "bindings" / "rust"


@pytest.fixture(scope="session")
def consumer(tmp_path_factory):
    """A crate that depends on the work tree's, with its example `files` as a program."""
    folder = tmp_path_factory.mktemp("consumer")
    origann = f'path = {json.dumps(str(CRATE))}, features = ["read"]'
    write_crate(folder, origann, {"files": (CRATE / "examples" / "files.rs").read_text()})
    shutil.copy(CRATE / "Cargo.lock", folder)
    return folder
