import os
import sys

import numpy as np
import pytest
import soundfile

from applications.speech import RATE, find_clips, read_audio, read_transcripts
from hmmcore import InputError


def tone(rate, seconds=0.5):
    return 0.5 * np.sin(2 * np.pi * 440 * np.arange(int(rate * seconds)) / rate)


@pytest.mark.parametrize(
    ("name", "rate", "channels", "subtype", "tolerance"),
    [
        ("a.wav", 8000, 1, "PCM_U8", 0.01),
        ("a.wav", 8000, 1, "ULAW", 0.02),
        ("a.WAV", 44100, 2, "PCM_24", 0.001),
        ("a.wav", 192000, 6, "FLOAT", 0.001),
        ("a.flac", 22050, 2, "PCM_16", 0.001),
        ("a.ogg", 48000, 2, "VORBIS", 0.05),
        ("a.mp3", 44100, 2, "MPEG_LAYER_III", 0.05),
    ],
)
def test_every_format_gives_the_same_samples(tmp_path, name, rate, channels, subtype, tolerance):
    soundfile.write(tmp_path / name, np.tile(tone(rate)[:, None], channels), rate, subtype)
    samples = read_audio(tmp_path / name)
    np.testing.assert_allclose(samples[200:3800], tone(RATE)[200:3800], atol=tolerance)


def test_channels_in_rows_or_out_of_phase_are_mixed():
    both = np.array([tone(RATE), -tone(RATE)])
    np.testing.assert_allclose(abs(read_audio((both, RATE))), abs(tone(RATE)), atol=1e-6)


def test_a_wav_of_unknown_length_is_read_but_a_truncated_one_is_not(tmp_path):
    soundfile.write(file := tmp_path / "a.wav", tone(RATE), RATE)
    whole = file.read_bytes()
    file.write_bytes(whole[:40] + b"\xff" * 4 + whole[44:])
    assert len(read_audio(file)) == 4000
    file.write_bytes(whole[:5000])
    with pytest.raises(InputError, match=r"a\.wav: the file is truncated"):
        read_audio(file)


@pytest.mark.parametrize("excess", [1, 8, 44, 1000])
def test_a_wav_that_overstates_its_size_a_little_is_read(tmp_path, excess):
    soundfile.write(file := tmp_path / "a.wav", tone(RATE), RATE)
    whole = file.read_bytes()
    file.write_bytes(whole[:40] + (8000 + excess).to_bytes(4, "little") + whole[44:])
    assert len(read_audio(file)) == 4000


def test_a_wav_whose_header_was_never_filled_in_is_named_as_that(tmp_path):
    soundfile.write(file := tmp_path / "a.wav", tone(RATE), RATE)
    whole = file.read_bytes()
    file.write_bytes(b"RIFF\x24\0\0\0" + whole[8:40] + bytes(4) + whole[44:])
    with pytest.raises(InputError, match="its header says"):
        read_audio(file)


@pytest.mark.parametrize("name", ["a.mp3", "a.ogg", "a.aiff", "a.flac"])
def test_a_truncated_file_of_any_format_is_refused(tmp_path, name):
    soundfile.write(file := tmp_path / name, np.random.default_rng(0).normal(0, 0.1, 80_000), RATE)
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match=rf"{name}: the file is (truncated|damaged)"):
        read_audio(file)


def test_an_mp3_is_held_to_its_length_only_if_it_states_one(tmp_path):
    soundfile.write(file := tmp_path / "a.mp3", np.pad(tone(48_000), 24_000), 48_000)
    whole = file.read_bytes()
    file.write_bytes(whole[whole.index(whole[:2], 50) :])  # Without the frame that counts the rest.
    assert len(read_audio(file)) / RATE == pytest.approx(1.5, abs=0.1)
    tag = b"ID3\3\0\0\0\0\2\1" + bytes(257)
    file.write_bytes(tag + whole[: len(whole) // 2])
    with pytest.raises(InputError, match=r"truncated or damaged: .* of its 1\.50 s"):
        read_audio(file)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "the file is empty"),
        (b"RIFF" + bytes(200), "damaged"),
        (b"\0\0\0\x20ftypM4A " + bytes(200), "M4A.*not supported"),
        (np.zeros(0), "no sound"),
        (np.zeros(100), "too short"),
        (np.zeros(3 * RATE), "over the limit of 2 s"),
        (np.full(RATE, np.nan), "not numbers"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, content, message):
    file = tmp_path / "bad.wav"
    if isinstance(content, bytes):
        file.write_bytes(content)
    else:
        soundfile.write(file, content, RATE, "FLOAT")
    with pytest.raises(InputError, match=rf"bad\.wav: .*{message}"):
        read_audio(file, max_seconds=2)


def test_samples_need_a_rate():
    with pytest.raises(InputError, match=r"\(samples, rate\)"):
        read_audio(tone(RATE))


def lay_out(folder, names):
    for name in names.split("|"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("7_ann_3.wav|go_bo_lee_0.FLAC|notes.txt", [("7", "ann", 3), ("go", "bo_lee", 0)]),
        ("recordings/7_ann_3.wav|README.md", [("7", "ann", 3)]),
        ("ann/7_ann_3.wav|bo/7_bo_1.wav", [("7", "ann", 3), ("7", "bo", 1)]),
        ("10.wav|go2.wav|no (3).wav", [("10", None, None), ("go", None, 2), ("no", None, 3)]),
        ("go/1.wav|no/ann_2.mp3|no/._ann_2.mp3", [("go", None, 1), ("no", "ann", 2)]),
        ("go/go_ann_1.wav|no/no_4.wav", [("go", "ann", 1), ("no", None, 4)]),
        ("go/ann/a.wav|no/f0_nohash_1.wav|_noise_/x.wav", [("go", "ann", None), ("no", "f0", 1)]),
        ("one/1_ann_3.wav|two/2_ann_4.wav", [("one", "ann", 3), ("two", "ann", 4)]),
        ("go/a.wav|no/a.wav", [("go", None, None), ("no", None, None)]),
        ("go/a.wav|go/b.m4a", [("go", None, None)] * 2),
        ("cafe\u0301/1.wav|the\u0301/1.wav", [("café", None, 1), ("thé", None, 1)]),
    ],
)
def test_words_and_speakers_come_from_the_layout(tmp_path, names, expected):
    clips = find_clips(lay_out(tmp_path, names))
    assert [(clip.word, clip.speaker, clip.take) for clip in clips] == expected


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("notes.txt", "holds no WAV"),
        ("train/go/1.wav|test/go/1.wav", "name one of those"),
        ("go/1.wav|no/1.wav|stray.wav", r"stray\.wav"),
    ],
)
def test_a_doubtful_layout_is_refused(tmp_path, names, message):
    with pytest.raises(InputError, match=message):
        find_clips(lay_out(tmp_path, names))


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, file names are always text")
def test_a_name_that_is_not_utf_8_gives_a_label_that_is_text(tmp_path):
    clips = find_clips(lay_out(tmp_path, os.fsdecode(b"caf\xe9/1.wav|caf\xe8/1.wav")))
    assert [clip.word for clip in clips] == ["caf\\xe8", "caf\\xe9"]


@pytest.mark.parametrize(
    "text",
    [
        "file\tspeaker\twords\na/1.wav\t01\t007 yes\n2.wav\t02\tyes\n3.wav\t\t\n",
        "file\tspeaker\twords\na/1.wav\t01\t007 yes\n2.wav\t02\tyes\n3.wav\n",
        'Words,File,Speaker\r\n"007, yes.",a\\1.wav,01\r\nYes,2.wav,02\r\n,3.wav,\r\n',
    ],
)
def test_transcripts_are_read_as_people_type_them(tmp_path, text):
    (tmp_path / "t.txt").write_bytes(text.encode())
    assert [(c.audio, c.words, c.speaker) for c in read_transcripts(tmp_path / "t.txt")] == [
        (tmp_path / "a" / "1.wav", ("007", "yes"), "01"),
        (tmp_path / "2.wav", ("yes",), "02"),
        (tmp_path / "3.wav", (), None),
    ]


def test_transcripts_need_their_columns(tmp_path):
    (tmp_path / "t.tsv").write_bytes(b"file\ttext\n1.wav\tyes\n")
    with pytest.raises(InputError, match="no column is called 'words'"):
        read_transcripts(tmp_path / "t.tsv")


def test_a_speaker_typed_in_two_ways_is_one_speaker(tmp_path):
    rows = ["file,words,speaker", "1.wav,yes,Zo\u00eb", "2.wav,no,zoe\u0308", "3.wav,no,"]
    (tmp_path / "list.csv").write_text("\n".join(rows), encoding="utf-8")
    assert [clip.speaker for clip in read_transcripts(tmp_path / "list.csv")] == [
        "Zoë",
        "Zoë",
        None,
    ]


def test_names_of_files_that_differ_in_letter_case_are_one_word(tmp_path):
    for name in ("Left 1.wav", "left 2.wav", "right.wav"):
        (tmp_path / name).touch()
    assert [clip.word for clip in find_clips(tmp_path)] == ["Left", "Left", "right"]
