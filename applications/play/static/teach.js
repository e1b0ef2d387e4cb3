// "Teach it": collecting labelled examples, training on them, and keeping the model.

import { ask, complain, element, forget } from "./answers.js";

/**
 * Run the teaching box of a panel. `fields(examples)` encodes the examples for `action`, and
 * `onModel` is called whenever another model comes into use.
 */
export function teacher(panel, action, fields, onModel) {
  const box = panel.querySelector(".teach");
  box.append(document.querySelector("#teaching").content.cloneNode(true));
  const find = (name) => box.querySelector(`[data-part=${name}]`);
  const [label, place, download] = [box.querySelector("[name=label]"), find("said"), find("save")];
  let examples = [];
  let model = null;

  function list() {
    const labels = [...new Set(examples.map((each) => each.label))];
    const item = (name) => {
      const own = examples.filter((each) => each.label === name);
      const onclick = () => {
        examples = examples.filter((each) => each !== own.at(-1));
        list();
        label.focus();
      };
      const remove = element("button", { type: "button", onclick }, "Remove the last");
      return element("li", {}, `${name}: ${own.length} `, remove);
    };
    find("examples").replaceChildren(...labels.map(item));
  }

  function use(file) {
    model = file;
    URL.revokeObjectURL(download.href);
    if (file) download.href = URL.createObjectURL(file);
    download.hidden = find("shipped").hidden = !file;
    onModel();
  }

  download.download = `my-${panel.id}.hmm`;
  find("train").addEventListener("click", async () => {
    const labels = JSON.stringify(examples.map((each) => each.label));
    const data = fields(examples.map((each) => each.data));
    const answer = await ask(action, [["labels", labels], ...data], place);
    if (!answer) return;
    const bytes = Uint8Array.from(atob(answer.model), (letter) => letter.charCodeAt(0));
    use(new File([bytes], download.download));
  });
  find("shipped").addEventListener("click", () => {
    forget(place);
    use(null);
    find("train").focus();
  });

  return {
    model: () => model,
    complain: (message) => complain(place, message),
    /** Keep an example under the label that is typed. Return whether there was one. */
    add(data) {
      if (!label.value.trim()) {
        complain(place, "type what the example is first");
        label.focus();
        return false;
      }
      forget(place);
      examples.push({ label: label.value.trim(), data });
      list();
      return true;
    },
  };
}
