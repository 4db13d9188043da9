// Finding and making elements. Text only ever goes in as text.

export function byId(id) {
  return document.getElementById(id);
}

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
