// The editable tables of a small HMM.

import { element, scrolling } from "./answers.js";

const WEATHER = {
  Start: [[0.6, 0.4]],
  Transition: [[0.7, 0.3], [0.4, 0.6]],
  Emission: [[0.1, 0.4, 0.5], [0.6, 0.3, 0.1]],
};
const MOST_NAMES = 12; // The server refuses more, and says so.

/** Keep a table of inputs in `place` for each parameter, shaped by the names typed in `form`. */
export function editor(form, place) {
  const names = (field) =>
    form.elements[field].value.split(/[\s,]+/).filter(Boolean).slice(0, MOST_NAMES);

  function values(table) {
    const rows = [...place.querySelector(`[data-table=${table}] tbody`).rows];
    return rows.map((row) => [...row.querySelectorAll("input")].map((input) => input.value));
  }

  function grid(title, rows, columns, old) {
    const cell = (row, column) => {
      // Each new row favours another column, since Baum-Welch cannot separate equal states.
      const fresh = `${column === row % columns.length ? 2 : 1}/${columns.length + 1}`;
      const fits = old[row]?.length === columns.length;
      const input = element("input", { value: fits ? old[row][column] : fresh });
      input.setAttribute("aria-label", `${title}: ${rows[row]} ${columns[column]}`);
      return element("td", {}, input);
    };
    const line = (name, row) =>
      element("tr", {}, element("th", {}, name), ...columns.map((_, at) => cell(row, at)));
    const head = element("tr", {}, element("td"), ...columns.map((c) => element("th", {}, c)));
    const table = element("table", {}, element("caption", {}, title), element("thead", {}, head));
    table.append(element("tbody", {}, ...rows.map(line)));
    table.dataset.table = title;
    return scrolling(table);
  }

  function draw(old) {
    const [states, symbols] = [names("states"), names("symbols")];
    place.replaceChildren(
      grid("Start", [""], states, old("Start")),
      grid("Transition", states, states, old("Transition")),
      grid("Emission", states, symbols, old("Emission")),
    );
  }

  draw((table) => WEATHER[table]);
  for (const field of ["states", "symbols"]) {
    form.elements[field].addEventListener("change", () => draw(values));
  }
  return () => [
    ["start", JSON.stringify(values("Start")[0])],
    ["transition", JSON.stringify(values("Transition"))],
    ["emission", JSON.stringify(values("Emission"))],
  ];
}
