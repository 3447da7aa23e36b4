from importlib import metadata

from support import CHECKOUT

from hfile_spark._process import BINARY


def test_is_installed_with_its_binary_and_licences():
    assert CHECKOUT not in BINARY.parents
    wheel = metadata.distribution("hfile-spark")
    assert "Tag: py3-none-manylinux" in wheel.read_text("WHEEL")
    licences = {file.parent.name: file.read_text() for file in wheel.files if file.stem == "LICENSE"}
    assert licences["go-hfile"] == (CHECKOUT / "LICENSE").read_text()
    assert {"go", "cobra"} < licences.keys()
