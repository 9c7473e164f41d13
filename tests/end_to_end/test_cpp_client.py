"""The C++ client library, installed and used from another CMake project."""

import subprocess

from harness import ROOT


def test_a_program_finds_links_and_uses_the_installed_library(coppice):
    prefix, build = coppice.folder / "prefix", coppice.folder / "build"
    for words in (
        ("--install", ROOT / "build", "--component", "client", "--prefix", prefix),
        (
            "-S",
            ROOT / "examples/cpp_client",
            "-B",
            build,
            f"-DCMAKE_PREFIX_PATH={prefix}",
            "-GNinja",
        ),
        ("--build", build),
    ):
        subprocess.run(["cmake", *words], check=True)
    coppice.serve()
    printed = subprocess.check_output([build / "largest_number", coppice.address], text=True)
    assert printed == "#1 scored 3\n#2 scored 41\n#3 scored 7\n#2 is the best\n"
