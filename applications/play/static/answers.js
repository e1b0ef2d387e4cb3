// Asking the server, and showing what it says. All text goes in as text, never as markup.

/** Return a new element with these properties and children. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Show a message in `place` instead of an answer. */
export function complain(place, message) {
  const alert = element("p", { className: "error" }, `Error: ${message}`);
  alert.setAttribute("role", "alert");
  place.replaceChildren(alert);
}

const latest = new WeakMap(); // The request whose answer each place is waiting for.

/** Empty `place`, and ignore any answer that is on its way there. */
export function forget(place) {
  latest.delete(place);
  place.removeAttribute("aria-busy");
  place.replaceChildren();
}

/** Send [name, value] pairs to an action, show the answer in `place`, and return it if any. */
export async function ask(action, fields, place) {
  const body = new FormData();
  for (const [name, value] of fields) if (value) body.append(name, value);
  latest.set(place, body);
  place.setAttribute("aria-busy", "true");
  const answer = await fetch(`/api/${action}`, { method: "POST", body })
    .then((response) => response.json())
    .catch(() => ({ error: "no answer: is `hmm play` still running, and the file under 32 MB?" }));
  if (latest.get(place) !== body) return null;
  forget(place);
  if (answer.error) {
    complain(place, answer.error);
    return null;
  }
  place.append(...parts(answer));
  return answer;
}

function parts(answer) {
  const headline = element("p", { className: "headline" }, answer.headline);
  headline.setAttribute("role", "status");
  return [
    headline,
    ...answer.lines.map((line) => element("p", {}, line)),
    ...answer.sentences.map(sentence),
    ...answer.images.map(figure),
    ...answer.tables.map(table),
    ...(answer.steps.length ? [stepper(answer.steps)] : []),
    ...answer.notes.map((note) => element("p", { className: "aside" }, note)),
  ];
}

function sentence(words) {
  const token = ([word, tag, title]) =>
    element("span", { className: "token", title }, word, element("small", {}, tag));
  return element("p", { className: "sentence" }, ...words.map(token));
}

function figure({ png, caption }) {
  const image = element("img", { src: `data:image/png;base64,${png}`, alt: caption, tabIndex: 0 });
  return element("figure", {}, scrolling(image), element("figcaption", {}, caption));
}

function table({ caption, header, rows, marked }) {
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const body = element("tbody", {}, ...rows.map((cells) => row("td", cells)));
  for (const [at, column] of marked) body.rows[at].cells[column].className = "marked";
  const head = element("thead", {}, row("th", header));
  return scrolling(element("table", {}, element("caption", {}, caption), head, body));
}

/** Let something that is wider than a phone scroll by itself. */
export function scrolling(wide) {
  return element("div", { className: "scrolling" }, wide);
}

function stepper(steps) {
  const slider = element("input", { type: "range", min: 1, max: steps.length, value: 1 });
  slider.setAttribute("aria-label", "Step");
  const place = element("div", { className: "step" });
  const go = (by) => {
    slider.valueAsNumber += by;
    place.replaceChildren(...parts(steps[slider.valueAsNumber - 1]));
  };
  slider.addEventListener("input", () => go(0));
  go(0);
  const button = (label, by) => element("button", { type: "button", onclick: () => go(by) }, label);
  const controls = [button("Back", -1), button("Next", 1), slider];
  return element("div", {}, element("p", { className: "row" }, ...controls), place);
}
