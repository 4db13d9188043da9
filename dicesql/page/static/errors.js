// Show an error beside the field that it points at, or else above the answer.

import { byId, element } from "./dom.js";
import { mark } from "./editors.js";
import { fieldsNamed } from "./form.js";

const box = byId("error");

export function clearError() {
  box.hidden = true;
  for (const field of document.querySelectorAll("[aria-invalid]")) {
    field.removeAttribute("aria-invalid");
    field.removeAttribute("aria-describedby");
    if (field.name === "source") mark(field);
  }
}

export function showError({ message, hint, flags, place, excerpt }) {
  clearError();
  box.replaceChildren(element("strong", {}, message));
  if (excerpt) box.append(element("pre", {}, excerpt));
  if (hint) box.append(element("p", {}, `Hint: ${hint}`));
  if (flags) box.append(element("small", {}, flags));
  const field = place && fieldsNamed(place.field)[place.index];
  if (field) pointAt(field, place);
  if (field?.offsetParent) field.parentElement.after(box);
  else byId("error-home").append(box);
  box.hidden = false;
}

function pointAt(field, place) {
  field.setAttribute("aria-invalid", "true");
  field.setAttribute("aria-describedby", box.id);
  if (field.name === "source") mark(field, place);
}
