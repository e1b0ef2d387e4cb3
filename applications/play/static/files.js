// Files that come from the user, or from the server's examples.

/** Hand `onFile` a file that is chosen with `input`, or dropped anywhere on `zone`. */
export function acceptFiles(zone, input, onFile) {
  input.addEventListener("change", () => {
    if (input.files.length) onFile(input.files[0]);
    input.value = ""; // So that the same file, once corrected, can be chosen again.
  });
  zone.addEventListener("dragover", (event) => event.preventDefault());
  zone.addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    onFile(event.dataTransfer.files[0]);
  });
}

/** Return the shipped example of a panel. */
export async function example(panel, name) {
  const response = await fetch(`/example/${panel}`);
  return new File([await response.blob()], name);
}
