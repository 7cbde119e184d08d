import os
import subprocess
import sys

import pytest

from auction_core import DataError
from auction_core.files import atomic_write, check_output, read_lines

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and signals")


@pytest.mark.parametrize("name", ["a.txt", "a.gz", "a.bz2", "a.xz"])
def test_what_is_written_reads_back(tmp_path, name):
    with atomic_write(tmp_path / name) as out:
        out.write(b"new\n")
    assert list(read_lines(tmp_path / name)) == ["new"]
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_an_interruption_leaves_the_old_file_and_no_litter(write):
    path = write("a.txt", "old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as out:
        out.write(b"new")
        raise KeyboardInterrupt
    assert path.read_bytes() == b"old"
    assert list(path.parent.iterdir()) == [path]


def write_in_a_child(path, before, during):
    script = (
        "import os, resource, sys\nfrom auction_core.files import atomic_write\n"
        f"{before}\nwith atomic_write(sys.argv[1]) as out:\n"
        f"    out.write(bytes(100_000)); out.flush(); {during}"
    )
    return subprocess.run([sys.executable, "-c", script, path], capture_output=True, check=False)


@posix
def test_a_kill_leaves_the_old_file(write):
    path = write("a.txt", "old")
    assert write_in_a_child(path, "", "os.kill(os.getpid(), 9)").returncode == -9
    assert path.read_bytes() == b"old"


@posix
def test_running_out_of_space_leaves_the_old_file(write):
    path = write("a.txt", "old")
    child = write_in_a_child(path, "resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))", "")
    assert b"DataError: cannot write" in child.stderr
    assert path.read_bytes() == b"old"
    assert list(path.parent.iterdir()) == [path]


@posix
def test_a_link_and_the_permissions_survive(write, tmp_path):
    real, link = write("real.txt", "old"), tmp_path / "link.txt"
    real.chmod(0o600)
    link.symlink_to(real)
    with atomic_write(link) as out:
        out.write(b"new")
    assert link.is_symlink()
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (b"new", 0o600)


@posix
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    with atomic_write(pipe) as out:
        out.write(b"new")
    assert os.read(reader, 9) == b"new"
    os.close(reader)


def test_bad_outputs_are_refused(write, tmp_path):
    source = write("data/train.csv", "a")
    os.link(source, alias := tmp_path / "alias.csv")
    for path, cause in [
        (tmp_path, "is a folder"),
        (tmp_path / "absent" / "model", "does not exist"),
        (tmp_path / "data" / ".." / "data" / "train.csv", "one of the inputs"),
        (alias, "one of the inputs"),
    ]:
        with pytest.raises(DataError, match=cause):
            check_output(path, inputs=[None, "-", source])
    check_output(tmp_path / "model", inputs=[source])
    assert not (tmp_path / "model").exists()
