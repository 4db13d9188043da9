// An editor for each roll.

import { byId, element } from "./dom.js";

const LONG = 60; // characters; more than this, or a second line, is set in smaller type

export function addEditor(text) {
  const area = element("textarea", { name: "source", value: text, rows: 1, placeholder: "2d6 + 3" });
  const remove = element("button", { type: "button", ariaLabel: "Remove this roll" }, "×");
  const editor = element(
    "div",
    { className: "editor" },
    element("div", { className: "copy", ariaHidden: "true" }),
    area,
    remove,
  );
  area.addEventListener("input", () => mark(area));
  remove.addEventListener("click", () => removeEditor(editor));
  byId("editors").append(editor);
  nameEditors();
  area.setSelectionRange(0, 0);
  mark(area);
  return area;
}

export function setEditors(texts) {
  for (const editor of document.querySelectorAll(".editor")) editor.remove();
  for (const text of texts) addEditor(text);
}

function removeEditor(editor) {
  editor.remove();
  nameEditors();
  const first = document.querySelector(".editor textarea");
  first.focus();
  first.dispatchEvent(new Event("input", { bubbles: true }));
}

function nameEditors() {
  document.querySelectorAll(".editor textarea").forEach((area, index) => (area.ariaLabel = `Roll ${index + 1}`));
}

// Copy the text behind its editor, with a mark on the place if there is one. A place counts characters as Python does.
export function mark(area, place) {
  const copy = area.previousElementSibling;
  const characters = [...area.value, " "]; // the space keeps a last empty line, and can be marked for what is missing
  const between = (start, end) => characters.slice(start, end).join("");
  area.parentElement.classList.toggle("long", area.value.length > LONG || area.value.includes("\n"));
  if (place) {
    const end = Math.max(place.end, place.start + 1);
    const marked = element("mark", {}, between(place.start, end));
    copy.replaceChildren(between(0, place.start), marked, between(end));
    if (document.activeElement !== area)
      area.parentElement.scrollTop = marked.offsetTop - area.parentElement.clientHeight / 2;
  } else {
    copy.replaceChildren(between(0));
  }
}
