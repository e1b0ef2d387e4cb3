// The panels. Each is set up, and runs its example, when it is first opened.

import { ask, complain, forget } from "./answers.js";
import { editor } from "./editor.js";
import { acceptFiles, example } from "./files.js";
import { pad } from "./pad.js";
import { readable, recorder } from "./recorder.js";
import { teacher } from "./teach.js";

const FOUR = [[[110, 40], [60, 170], [220, 170]], [[170, 80], [170, 250]]];
const DNA_EXAMPLE = [36000, 56000]; // Bases of the shipped excerpt: a stretch with islands.

/** Call `run` with the form's fields now, and whenever it is submitted or a choice changes. */
function onSubmit(form, run) {
  for (const choice of form.querySelectorAll("select, [type=checkbox]")) {
    choice.addEventListener("change", () => form.requestSubmit());
  }
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    run([...new FormData(form)]);
  });
  form.requestSubmit();
}

const PANELS = {
  pos({ form, place }) {
    onSubmit(form, (fields) => ask("pos/tag", fields, place));
  },

  async speech({ panel, place, find }) {
    let sound;
    const named = (blob) => new File([blob], "the recording");
    const recognize = () =>
      ask("speech/recognize", [["sound", sound], ["model", teaching.model()]], place);
    const hear = (file) => {
      URL.revokeObjectURL(find("player").src);
      find("player").src = URL.createObjectURL((sound = file));
      recognize();
    };
    const encode = (sounds) => sounds.map((each) => ["sounds", each]);
    const teaching = teacher(panel, "speech/train", encode, () => forget(place));
    recorder(find("record"), (blob) => hear(named(blob)), (message) => complain(place, message));
    recorder(find("add"), (blob) => teaching.add(named(blob)), teaching.complain);
    find("add-files").addEventListener("change", async ({ target }) => {
      (await Promise.all([...target.files].map(readable))).every(teaching.add);
      target.value = "";
    });
    acceptFiles(panel, find("file"), async (file) => hear(await readable(file)));
    hear(await example("speech", "the example"));
  },

  handwriting({ panel, place, find }) {
    const recognize = (strokes) => {
      const fields = [["strokes", JSON.stringify(strokes)], ["model", teaching.model()]];
      ask("handwriting/recognize", fields, place);
    };
    const paper = pad(find("pad"), recognize);
    const clear = () => {
      paper.clear();
      forget(place);
    };
    const encode = (drawings) => [["drawings", JSON.stringify(drawings)]];
    const teaching = teacher(panel, "handwriting/train", encode, clear);
    find("clear").addEventListener("click", clear);
    find("add").addEventListener("click", () => {
      if (!paper.strokes().length) teaching.complain("draw the example first");
      else if (teaching.add(paper.strokes())) clear();
    });
    paper.show(FOUR);
    recognize(FOUR);
  },

  async dna({ panel, form, place, find }) {
    const packed = (await example("dna", "")).stream();
    const fasta = await new Response(packed.pipeThrough(new DecompressionStream("gzip"))).text();
    const bases = fasta.replace(/^>.*|\s/g, "").slice(...DNA_EXAMPLE);
    form.elements.text.value ||= `>example\n${bases}`;
    let dna = null; // A file, which stands in for the text until some more is typed.
    acceptFiles(panel, find("file"), (file) => {
      dna = file;
      Object.assign(form.elements.text, { value: "", placeholder: `Showing ${file.name}` });
      form.requestSubmit();
    });
    form.elements.text.addEventListener("input", () => {
      dna = null;
      form.elements.text.placeholder = "";
    });
    onSubmit(form, (fields) => ask("dna/find", [["dna", dna], ...fields], place));
  },

  async market({ panel, form, place, find }) {
    let prices = await example("market", "WTI crude oil");
    acceptFiles(panel, find("file"), (file) => {
      if (file.name !== prices.name) form.reset(); // One file's options would misread another.
      prices = file;
      form.requestSubmit();
    });
    onSubmit(form, async (fields) => {
      find("chosen").textContent = prices.name;
      await ask("market/describe", [["prices", prices], ...fields], place);
      if (place.querySelector(".error")?.textContent.includes(" --")) find("options").open = true;
    });
  },

  steps({ form, place, find }) {
    const tables = editor(form, find("tables"));
    onSubmit(form, (fields) =>
      ask(`steps/${form.elements.algorithm.value}`, [...fields, ...tables()], place),
    );
  },
};

const started = new Set();

function open() {
  const wanted = location.hash.slice(1);
  const name = Object.hasOwn(PANELS, wanted) ? wanted : "pos";
  for (const link of document.querySelectorAll("nav a")) {
    link.setAttribute("aria-current", link.hash === `#${name}` ? "page" : "false");
    document.querySelector(link.hash).hidden = link.hash !== `#${name}`;
  }
  if (started.has(name)) return;
  started.add(name);
  const panel = document.getElementById(name);
  const find = (part) => panel.querySelector(`[data-part=${part}]`);
  PANELS[name]({ panel, find, form: panel.querySelector("form"), place: find("answer") });
}

addEventListener("hashchange", open);
open();
