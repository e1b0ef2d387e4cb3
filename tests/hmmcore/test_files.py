import errno
import os
import stat
import subprocess
import sys

import pytest

from hmmcore.support.files import atomic_write

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions or named pipes")


@pytest.fixture
def old(tmp_path):
    (tmp_path / "file").write_text("old")
    return tmp_path / "file"


def test_the_new_text_appears_only_at_the_end(old):
    with atomic_write(old) as stream:
        stream.write("né\r\nw\n")
        stream.flush()
        assert old.read_text() == "old"
    assert old.read_bytes() == "né\r\nw\n".encode()
    assert list(old.parent.iterdir()) == [old]


@pytest.mark.parametrize("name", ["file", "new"])
def test_ctrl_c_leaves_the_folder_as_it_was(old, name):
    with pytest.raises(KeyboardInterrupt), atomic_write(old.parent / name) as stream:
        stream.write("half")
        raise KeyboardInterrupt
    assert list(old.parent.iterdir()) == [old]
    assert old.read_text() == "old"


def test_a_kill_leaves_the_old_file(old):
    program = (
        "import os, sys; from hmmcore.support.files import atomic_write\n"
        "with atomic_write(sys.argv[1]) as f: f.write('half'); f.flush(); os.kill(os.getpid(), 9)"
    )
    killed = 9 if os.name == "nt" else -9
    assert subprocess.run([sys.executable, "-c", program, old]).returncode == killed
    assert old.read_text() == "old"


def test_errors_name_the_file_and_not_its_draft(old):
    with pytest.raises(OSError) as full, atomic_write(old):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert full.value.filename == str(old)
    for nowhere in (old.parent / "absent" / "file", old / "file"):
        with pytest.raises(OSError) as absent, atomic_write(nowhere):
            pass
        assert absent.value.filename == str(nowhere)


@posix
def test_links_and_permissions_are_kept(old):
    old.chmod(0o600)
    link = old.with_name("link")
    link.symlink_to(old)
    with atomic_write(link, binary=True) as stream:
        stream.write(b"new")
    assert link.is_symlink()
    assert (old.read_text(), stat.S_IMODE(old.stat().st_mode)) == ("new", 0o600)


@pytest.mark.parametrize("name", ["x" * 255, "語" * 85], ids=["ascii", "wide"])
def test_longest_name(tmp_path, name):
    with atomic_write(tmp_path / name) as stream:
        stream.write("fits")
    assert (tmp_path / name).read_text() == "fits"


@posix
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    with atomic_write(pipe) as stream:
        stream.write("through")
    assert os.read(reader, 99) == b"through"
    assert pipe.is_fifo()
    os.close(reader)
