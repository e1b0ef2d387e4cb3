import gzip
import io
import os
import random
import sys
import threading
import time

import pytest

from applications.reading import SAMPLE_BYTES, open_binary, open_text, read_text
from hmmcore.errors import InputError, InputWarning

pytestmark = pytest.mark.filterwarnings("ignore:.*read as Windows-1252")
posix = pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd or a terminal")

WESTERN = [
    "é",
    "café",
    "£10",
    "å ä ö",
    "naïve\tJJ\n",
    "price €5",
    "“Why?”",
    "0–10°",
    "It’s “fine” – really…",
    "São Paulo, não",
    "Älä käännä päätä, hääyöaie säilyy.",
    "Date;Clôture\n" + "2020-01-02;1\xa0234,7\n" * 300,
]
ODD = [
    "",
    "a → b",
    "Yes ✅",
    "😀",
    "😀🎉\n👍",
    "⚀⚁⚂⚃⚄⚅",
    "↑↓↑↑↓",
    "中",
    "~{ab~}",
    "+AGE-",
    "a\x1b[31mb é",
    "\u202eé",
]


@pytest.fixture
def saved(tmp_path):
    def save(data):
        (tmp_path / "input").write_bytes(data)
        return tmp_path / "input"

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_western_text_in_every_encoding(saved, encoding):
    assert [read_text(saved(text.encode(encoding))) for text in WESTERN] == WESTERN


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_valid_unicode_is_believed_however_odd(saved, encoding):
    rng = random.Random(0)
    blocks = [range(0x20, 0x7F), range(0xA0, 0x250), range(0x2000, 0x2800), range(0x1F300, 0x1F650)]
    noise = [
        "".join(chr(rng.choice(rng.choice(blocks))) for _ in range(rng.randint(1, 12)))
        for _ in range(200)
    ]
    for text in ODD + noise:
        assert read_text(saved(text.encode(encoding))) == text


def test_big_endian_utf16(saved):
    assert read_text(saved("\ufeffcafé\n".encode("utf-16-be"))) == "café\n"


def test_line_ends_become_line_feeds(saved):
    assert read_text(saved(b"a\r\nb\rc\n")) == "a\nb\nc\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("character", ["α", "中", "😀"])
@pytest.mark.parametrize("offset", range(4))
def test_sample_that_ends_in_mid_character(saved, encoding, character, offset):
    text = "x" * offset + character * (SAMPLE_BYTES // 2 + 9)
    intact = read_text(saved(text.encode(encoding))) == text  # Too long for pytest to compare.
    assert intact


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("ahead", [SAMPLE_BYTES - 1, SAMPLE_BYTES, SAMPLE_BYTES + 100_000])
def test_first_accent_at_the_end_of_a_long_pipe(monkeypatch, encoding, ahead):
    text = ("plain\n" * ahead)[:ahead] + "été"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode(encoding))))
    intact = read_text("-") == text
    assert intact


@pytest.mark.parametrize(
    "data",
    [
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        b"RIFF$\0\0\0WAVEfmt ",
        random.Random(0).randbytes(5000),
        "Date,Close\n".encode("utf-16-le"),
        "café".encode("utf-16")[:-1],
        "é\n".encode() * SAMPLE_BYTES + "é\n".encode("cp1252"),
    ],
    ids=["png", "wav", "noise", "unmarked-utf16", "cut-utf16", "mixed"],
)
def test_what_is_not_text_is_refused(saved, data):
    with pytest.raises(InputError, match="input: this is not a text file"):
        read_text(saved(data))


def test_a_binary_file_gets_no_complaint_but_ours(saved, caplog):
    with pytest.raises(InputError, match="not a text file"):
        read_text(saved(b"\x89PNG\r\n" + bytes(range(256))))
    assert not caplog.records


def test_a_code_page_is_named(saved):
    with pytest.warns(InputWarning, match="input: read as Windows-1252.*save it as UTF-8"):
        read_text(saved("Это простой русский текст.".encode("cp1251")))


def test_gzip_is_known_by_content_and_may_have_many_members(saved):
    data = "café crème\n".encode()
    assert read_text(saved(gzip.compress(data[:4]) + gzip.compress(data[4:]))) == "café crème\n"


@pytest.mark.parametrize("length", [2, 12, -3])
def test_truncated_gzip(saved, length):
    with pytest.raises(InputError, match="input: the gzip data are truncated"):
        read_text(saved(gzip.compress(b"some text\n" * 1000)[:length]))


def test_a_file_can_be_sought(saved):
    with open_binary(saved(b"0123456789")) as stream:
        stream.seek(7)
        assert stream.read() == b"789"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("by_name", [False, pytest.param(True, marks=posix)])
def test_pipe_that_delivers_a_byte_at_a_time(monkeypatch, pack, by_name):
    reader, writer = os.pipe()

    def trickle():
        for byte in pack("é😀\n".encode("utf-16")):
            os.write(writer, bytes([byte]))
            time.sleep(0.001)
        os.close(writer)

    threading.Thread(target=trickle).start()
    with os.fdopen(reader) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert read_text(f"/dev/fd/{reader}" if by_name else "-") == "é😀\n"
        assert not stdin.closed


@posix
def test_one_ctrl_d_ends_typed_input(monkeypatch):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"typed\n\x04later\n\x04\x04\x04")
    with os.fdopen(terminal) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert read_text("-") == "typed\n"
    os.close(keyboard)


def test_long_input_is_streamed(monkeypatch):
    source = io.BytesIO(b"line\n" * SAMPLE_BYTES)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(source))
    with open_text("-") as text:
        assert next(text) == "line\n"
        assert source.tell() == SAMPLE_BYTES
        assert sum(1 for _ in text) == SAMPLE_BYTES - 1
