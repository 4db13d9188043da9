// The dialog that lists the built-in mechanics.

import { byId, element } from "./dom.js";

const dialog = byId("catalogue");
const search = dialog.querySelector("input");

function card({ name, title, about, text }, open) {
  const button = element(
    "button",
    { type: "button" },
    element("strong", {}, title),
    element("small", {}, about),
    element("code", {}, name),
  );
  button.addEventListener("click", () => {
    dialog.close();
    open(text);
  });
  return button;
}

function showMatches() {
  const words = search.value.toLowerCase().split(/\s+/);
  for (const section of dialog.querySelectorAll("section")) {
    for (const button of section.querySelectorAll("button")) {
      const text = `${section.firstChild.textContent} ${button.textContent}`.toLowerCase();
      button.hidden = !words.every((word) => text.includes(word));
    }
    section.hidden = !section.querySelector("button:not([hidden])");
  }
}

// `open` is called with the text of the entry that is chosen.
export function setUpCatalogue(groups, open) {
  const section = ({ kind, entries }) =>
    element("section", {}, element("h2", {}, kind), ...entries.map((entry) => card(entry, open)));
  byId("entries").append(...groups.map(section));
  search.addEventListener("input", showMatches);
  byId("browse").addEventListener("click", () => dialog.showModal());
  dialog.querySelector(".row button").addEventListener("click", () => dialog.close());
}
