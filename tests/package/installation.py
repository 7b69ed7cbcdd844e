"""An installed copy of the build folder that PACKAGE_BUILD names, and the tools that look at it."""

import json
import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["PACKAGE_BUILD"]).resolve()
OPTIONS = {
    option["name"]: option["value"]
    for option in json.loads((BUILD / "meson-info" / "intro-buildoptions.json").read_text())
}
VERSION = json.loads((BUILD / "meson-info" / "intro-projectinfo.json").read_text())["version"]
LIBRARIES = ["origann", "origann-read"] if OPTIONS["readers"] else ["origann"]
# With origann-mpi where it is built. A program that uses it needs MPI's own flags too.
ALL_LIBRARIES = LIBRARIES + ["origann-mpi"] * any(
    target["name"] == "origann-mpi"
    for target in json.loads((BUILD / "meson-info" / "intro-targets.json").read_text())
)
MESON = os.environ.get("PACKAGE_MESON", "meson")
C_COMPILER = shlex.split(os.environ.get("CC", "cc"))
CXX_COMPILER = shlex.split(os.environ.get("CXX", "c++"))
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


def attempt(*arguments, cwd=None, **variables):
    return subprocess.run(
        arguments,
        cwd=cwd,
        env={**os.environ, "LC_ALL": "C", **variables},
        capture_output=True,
        text=True,
        check=False,
    )


def run(*arguments, **settings):
    """Returns the output of a command that must succeed."""
    result = attempt(*arguments, **settings)
    assert result.returncode == 0, f"{arguments}\n{result.stdout}{result.stderr}"
    return result.stdout


def without_comments(file):
    return re.sub(r"/\*.*?\*/|//[^\n]*", "", file.read_text(encoding="utf-8"), flags=re.DOTALL)


def headers_of(library):
    """Those that another library's build file installs are its own, and the rest the core's."""
    owners = {
        name: f"origann-{file.parent.name}"
        for file in ROOT.glob("src/*/meson.build")
        for name in re.findall(r"include/origann/(\w+\.h)", file.read_text(encoding="utf-8"))
    }
    headers = sorted((ROOT / "include" / "origann").glob("*.h"))
    return [header for header in headers if owners.get(header.name, "origann") == library]


def declared_functions(library):
    """Finds them by their form, so that one that lacks NN_API is found too."""
    text = "".join(without_comments(header) for header in headers_of(library))
    return sorted(re.findall(r"\b(nn_\w+)\(", text))


def blocks(page, language):
    """The programs in that language on a page of the manual."""
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, flags=re.DOTALL | re.MULTILINE)


def first_block(page, language):
    return blocks(page, language)[0]


def our_shared_libraries(executable):
    return [name for name in dynamic_entries(executable, "NEEDED") if "origann" in name]


def dynamic_entries(file, tag):
    return re.findall(rf"\({tag}\).*\[(.*)\]", run("readelf", "--dynamic", file))


@dataclass(frozen=True)
class Installation:
    destination: Path

    @classmethod
    def into(cls, destination):
        run(MESON, "install", "-C", BUILD, "--no-rebuild", DESTDIR=str(destination))
        installation = cls(destination)
        # For a build that is not relocatable. PKG_CONFIG_SYSROOT_DIR would move the system's
        # libraries too, so move our paths alone.
        for file in installation.libdir.glob("pkgconfig/*.pc"):
            text = re.sub(r"^(\w+)=/", rf"\1={destination}/", file.read_text(), flags=re.MULTILINE)
            file.write_text(text)
        return installation

    def folder(self, option):
        return Path(f"{self.destination}{Path(OPTIONS['prefix'], OPTIONS[option])}")

    @property
    def includedir(self):
        return self.folder("includedir")

    @property
    def libdir(self):
        return self.folder("libdir")

    @property
    def variables(self):
        """The environment in which programs build and run against this copy."""
        folders = {
            "PKG_CONFIG_PATH": self.libdir / "pkgconfig",
            "LD_LIBRARY_PATH": self.libdir,
        }
        return {
            name: ":".join(filter(None, [str(folder), os.environ.get(name)]))
            for name, folder in folders.items()
        }

    def shared(self, library):
        return self.libdir / f"lib{library}.so"

    def archive(self, library):
        return self.libdir / f"lib{library}.a"

    def pkg_config(self, *arguments):
        return shlex.split(run("pkg-config", *arguments, **self.variables))
