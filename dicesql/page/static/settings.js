// A CSV file of settings, dropped anywhere on the page or chosen.

import { byId } from "./dom.js";
import { showError } from "./errors.js";
import { setField } from "./form.js";
import { textOf } from "./server.js";

function setFile(name, text) {
  setField("csv_name", name);
  setField("csv", text);
}

async function take(file) {
  const { text, error } = await textOf(file);
  if (error || !text.trim()) showError(error ?? { message: `${file.name} is empty` });
  else setFile(file.name, text);
}

function onDrag(event) {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.toggle("dragging", event.type === "dragover");
  if (event.type === "drop") take(event.dataTransfer.files[0]);
}

export function setUpSettings() {
  const chooser = byId("settings-file");
  for (const type of ["dragover", "dragleave", "drop"]) document.addEventListener(type, onDrag);
  byId("choose-settings").addEventListener("click", () => chooser.click());
  byId("remove-settings").addEventListener("click", () => {
    setFile("", "");
    byId("choose-settings").focus();
  });
  chooser.addEventListener("change", async () => {
    if (chooser.files.length) await take(chooser.files[0]);
    chooser.value = ""; // so that the same file can be chosen again, once it has been edited
  });
}
