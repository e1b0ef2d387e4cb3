"""The page, driven in Chromium with a fake microphone: `make test-page`.

Its name keeps it out of `make test`, which needs no browser.
"""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright

from applications.speech import WordRecognizer
from hmm_datasets import embedded

PANELS = ["pos", "speech", "handwriting", "dna", "market", "steps"]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
MARKUP = "<img src=x onerror=alert(1)>"

expect.set_options(timeout=120_000)  # A first answer may have to compile.


@pytest.fixture(scope="module")
def address():
    command = [sys.executable, "-m", "applications", "play", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().split()[-1]
        server.terminate()


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """A browser whose microphone says "three", once, each time that it is opened."""
    samples, rate = soundfile.read(embedded("spoken-digits") / "3.wav")
    speech = tmp_path_factory.mktemp("microphone") / "three.wav"
    soundfile.write(speech, np.pad(samples, rate // 2), rate)
    microphone = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={speech}%noloop",
    ]
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET + microphone)


@pytest.fixture
def visit(browser, address):
    """Open a panel, once its example has answered. The page must stay local and raise nothing."""
    contexts, faults = [], []

    def check(request):
        if not request.url.startswith((address, "data:", "blob:")):
            faults.append(request.url)

    def visit(name, **device):
        contexts.append(browser.new_context(**device))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", check)
        page.goto(f"{address}#{name}")
        panel = page.locator(f"#{name}")
        expect(headline(panel)).to_be_visible()
        return panel

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


def headline(panel):
    return panel.locator("[data-part=answer] > .headline")


def press(panel, name):
    panel.get_by_role("button", name=name, exact=True).click()


def draw(panel, *points):
    (canvas := panel.locator("canvas")).scroll_into_view_if_needed()
    box, mouse = canvas.bounding_box(), panel.page.mouse
    for number, (x, y) in enumerate(points):
        mouse.move(box["x"] + x, box["y"] + y, steps=5)
        if number == 0:
            mouse.down()
    mouse.up()


def record(panel, button):
    press(panel, button)
    expect(panel.get_by_role("button", name="Stop")).to_be_visible()
    panel.page.wait_for_timeout(2500)
    press(panel, "Stop")


@pytest.mark.parametrize("name", PANELS)
def test_each_example_fits_a_dark_phone(visit, name):
    page = visit(name, viewport={"width": 360, "height": 740}, color_scheme="dark").page
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(21, 25, 29)"


def test_tagging_by_keyboard_keeps_text_as_text(visit):
    panel = visit("pos")
    panel.get_by_label("Type some English").fill(f"Dogs bark. {MARKUP}")
    panel.page.keyboard.press("Tab")
    panel.page.keyboard.press("Enter")
    expect(panel.locator(".token").first).to_have_text("DogsNOUN")
    expect(panel.locator("[data-part=answer]")).to_contain_text("onerror")
    expect(panel.locator("img")).to_have_count(1)


def test_the_microphone_and_a_file(visit):
    panel = visit("speech")
    record(panel, "Record")
    expect(headline(panel)).to_have_text("“3”")
    panel.get_by_label("or a recording").set_input_files(embedded("spoken-digits") / "5.wav")
    expect(headline(panel)).to_have_text("“5”")


def test_a_voice_memo_is_converted(visit):
    panel = visit("speech")
    memo = panel.page.evaluate(
        """async () => {
            const stream = await navigator.mediaDevices.getUserMedia({audio: true});
            const media = new MediaRecorder(stream);
            const recorded = new Promise((resolve) => (media.ondataavailable = resolve));
            media.start();
            setTimeout(() => media.stop(), 2500);
            return [...new Uint8Array(await (await recorded).data.arrayBuffer())];
        }"""
    )
    file = {"name": "memo.webm", "mimeType": "audio/webm", "buffer": bytes(memo)}
    panel.get_by_label("or a recording").set_input_files(file)
    expect(headline(panel)).to_have_text("“3”")


def test_teaching_words(visit):
    panel = visit("speech")
    panel.get_by_text("Teach it").click()
    panel.get_by_label("Word", exact=True).fill("drei")
    for take in range(1, 3):
        record(panel, "Record an example")
        expect(panel.get_by_text(f"drei: {take}")).to_be_visible()
    panel.get_by_label("Word", exact=True).fill(MARKUP)
    panel.get_by_label("or add files").set_input_files([embedded("spoken-digits") / "6.wav"])
    press(panel, "Train")
    with panel.page.expect_download(timeout=120_000) as download:
        panel.get_by_text("Download the model").click(timeout=120_000)
    assert set(WordRecognizer.load(download.value.path()).words) == {"drei", MARKUP}
    expect(panel.locator(".teach img")).to_have_count(0)
    record(panel, "Record")
    expect(headline(panel)).to_have_text("“drei”")


def test_drawing_by_mouse_and_by_keyboard(visit):
    panel = visit("handwriting")
    draw(panel, (60, 50), (210, 50), (120, 240))
    expect(headline(panel)).to_contain_text("“7”")
    press(panel, "Clear")
    panel.locator("canvas").focus()
    for key in ["Space", *["ArrowDown"] * 10, "Space"]:
        panel.page.keyboard.press(key)
    expect(headline(panel)).to_contain_text("“1”")


def test_teaching_shapes(visit):
    panel = visit("handwriting")
    panel.get_by_text("Teach it").click()
    for name, (left, middle) in {"vee": (50, 220), "hat": (220, 50)}.items():
        panel.get_by_label("Shape").fill(name)
        for shift in (0, 10, 20):
            draw(panel, (40 + shift, left), (140, middle + shift), (240, left - shift))
            press(panel, "Add this drawing")
    press(panel, "Train")
    expect(panel.get_by_text("Learned hat, vee from 6 examples")).to_be_visible()
    draw(panel, (55, 210), (135, 65), (230, 215))
    expect(headline(panel)).to_contain_text("“hat”")


def test_pasted_dna(visit):
    panel = visit("dna")
    panel.get_by_label("Paste DNA").fill("AT" * 500 + "CG" * 200 + "AT" * 500)
    press(panel, "Find islands")
    expect(headline(panel)).to_have_text("1 island in 2,400 bases")
    expect(panel.get_by_role("cell", name="1,001")).to_be_visible()


def upload(panel, name, text):
    file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    panel.get_by_label("choose a").set_input_files(file)


def test_a_file_of_dna_is_searched_until_text_is_typed(visit):
    panel = visit("dna")
    upload(panel, "mine.fa", ">a\n" + "AT" * 500 + "\n>b\n" + "AT" * 300 + "cg" * 200)
    expect(headline(panel)).to_have_text("1 island in 2,000 bases")
    expect(panel.locator("figcaption")).to_contain_text("“b”")
    panel.get_by_label("Lower case marks repeats").check()
    expect(headline(panel)).to_have_text("0 islands in 2,000 bases")
    panel.get_by_label("Paste DNA").fill("AT" * 50)
    press(panel, "Find islands")
    expect(headline(panel)).to_have_text("0 islands in 100 bases")


def test_the_options_of_prices_open_when_named_and_are_cleared_for_the_next_file(visit):
    panel = visit("market")
    upload(panel, "two.csv", "Date,A,B\n2020-01-02,1,2\n2020-01-03,2,3")
    panel.get_by_label("--column").fill("B")
    upload(panel, "other.csv", "Date,Close\n2020-01-02,1\n2020-01-03,1.1")
    expect(panel.get_by_role("alert")).to_contain_text("other.csv: the history is too short")


def test_a_dropped_file_that_is_wrong_gets_its_message(visit):
    panel = visit("market")
    dropped = panel.page.evaluate_handle(
        """() => {
            const data = new DataTransfer();
            data.items.add(new File(["Date,Close\\n2020-01-02,1\\n2020-01-03,oops"], "<b>.csv"));
            return data;
        }"""
    )
    panel.dispatch_event("drop", {"dataTransfer": dropped})
    expect(panel.get_by_role("alert")).to_contain_text("<b>.csv, line 3")


def test_editing_a_model_and_stepping(visit):
    panel = visit("steps")
    panel.get_by_label("Start: rainy").fill("1/2")
    press(panel, "Run")
    expect(panel.get_by_role("alert")).to_contain_text("start")
    panel.get_by_label("Start: sunny").fill("1/2")
    panel.get_by_label("Algorithm").select_option("viterbi")
    expect(headline(panel)).to_contain_text("The best path is sunny rainy")
    press(panel, "Next")
    expect(panel.locator(".step")).to_contain_text("max(0.05 × 0.7, 0.3 × 0.4) × 0.4 = 0.048")


def test_new_states_can_be_learned(visit):
    panel = visit("steps")
    for label, text in {"States": "a b c", "Symbols": "H T", "Observed": "HHHHTTTT"}.items():
        panel.get_by_label(label, exact=True).fill(text)
    panel.get_by_label("Algorithm").select_option("learn")
    expect(headline(panel)).to_contain_text("The log-likelihood goes")
