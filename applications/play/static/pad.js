// A canvas to draw on. It imports nothing, so that the labs' widgets can use it too.

const KEY_STEP = 14; // Pixels that an arrow key moves the pen.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * Let `canvas` be drawn on by pointer, or by arrow keys with Space to lower and lift the pen.
 * `onStroke` gets all the strokes, as lists of [x, y] with y down, whenever the pen is lifted.
 */
export function pad(canvas, onStroke) {
  const ink = canvas.getContext("2d");
  let strokes = [];
  let stroke = null; // The one being drawn.
  let preset = false; // Strokes that the user did not draw give way to the first that they do.
  let cursor = [canvas.width / 2, canvas.height / 4];

  function paint() {
    ink.clearRect(0, 0, canvas.width, canvas.height);
    Object.assign(ink, { lineWidth: 8, lineCap: "round", lineJoin: "round" });
    ink.strokeStyle = "#1d2329";
    for (const points of strokes) {
      ink.beginPath();
      for (const point of [points[0], ...points]) ink.lineTo(...point);
      ink.stroke();
    }
    if (canvas.matches(":focus-visible")) {
      Object.assign(ink, { lineWidth: 2, strokeStyle: "#d55e00" });
      ink.strokeRect(cursor[0] - 7, cursor[1] - 7, 14, 14);
    }
  }

  function move(point) {
    stroke?.push(point);
    paint();
  }

  function lower(point) {
    if (preset) [strokes, preset] = [[], false];
    strokes.push((stroke = []));
    move(point);
  }

  function lift() {
    if (!stroke) return;
    stroke = null;
    onStroke(strokes);
  }

  function show(given) {
    [strokes, stroke, preset] = [given, null, true];
    paint();
  }

  function at(event) {
    const box = canvas.getBoundingClientRect();
    const scale = canvas.width / box.width;
    return [(event.clientX - box.left) * scale, (event.clientY - box.top) * scale];
  }

  canvas.tabIndex = 0;
  Object.assign(canvas.style, { touchAction: "none", cursor: "crosshair", background: "white" });
  canvas.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary || event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    lower(at(event));
  });
  canvas.addEventListener("pointermove", (event) => {
    if (event.isPrimary && canvas.hasPointerCapture(event.pointerId)) move(at(event));
  });
  canvas.addEventListener("lostpointercapture", lift);
  canvas.addEventListener("focus", paint);
  canvas.addEventListener("blur", paint);
  canvas.addEventListener("keydown", (event) => {
    if (event.key in ARROWS) {
      const moved = cursor.map((value, axis) => value + KEY_STEP * ARROWS[event.key][axis]);
      cursor = moved.map((value) => Math.max(0, Math.min(canvas.width, value)));
      move(cursor);
    } else if (event.key === " ") {
      if (stroke) lift();
      else lower(cursor);
    } else return;
    event.preventDefault();
  });

  return { show, clear: () => show([]), strokes: () => strokes };
}
