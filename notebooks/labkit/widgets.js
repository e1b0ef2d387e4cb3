// What shows the page's recorder or pad in a notebook. widgets.py appends this to their source.

/** Add a button and a line for Python's answer to `el`, and return both. */
function controls(model, el, label) {
  const button = Object.assign(document.createElement("button"), { textContent: label });
  const status = Object.assign(document.createElement("span"), { role: "status" });
  button.style.cssText = "font: inherit; padding: 0.4em 1.2em; margin: 0.4em 1em 0.4em 0";
  const show = () => (status.textContent = model.get("status"));
  model.on("change:status", show);
  show();
  el.append(button, status);
  el.dataset.lmSuppressShortcuts = "true"; // Or JupyterLab takes the arrow keys for itself.
  return { button, status };
}

function renderRecorder({ model, el }) {
  const { button, status } = controls(model, el, "Record");
  function send(wav) {
    // As text, since not every notebook server passes binary buffers on.
    const reader = new FileReader();
    reader.onload = () => model.send({ wav: reader.result.split(",")[1] });
    reader.readAsDataURL(wav);
  }
  recorder(button, send, (message) => (status.textContent = message));
}

function renderPad({ model, el }) {
  const canvas = Object.assign(document.createElement("canvas"), { width: 280, height: 280 });
  canvas.ariaLabel = "Drawing pad. Arrow keys move the pen, and Space lowers and lifts it.";
  canvas.style.cssText = "display: block; max-width: 100%; border: 1px solid gray";
  el.append(canvas);
  const { clear } = pad(canvas, (strokes) => model.send({ strokes }));
  controls(model, el, "Clear").button.addEventListener("click", () => {
    clear();
    model.send({ strokes: [] });
  });
}
