// What every view uses. Text only ever becomes a text node, never markup.

export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const byId = (id) => document.getElementById(id);
export const reviewer = () => byId("reviewer").value.trim();
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export function button(label, key, onclick, attributes = {}) {
  return el("button", { type: "button", onclick, ...attributes }, label, key && [" ", el("kbd", {}, key)]);
}

let messageTimer;
export function say(text, lasts = false) {
  byId("message").textContent = text;
  clearTimeout(messageTimer);
  if (!lasts) messageTimer = setTimeout(() => say("", true), 2500);
}

export async function call(name, body = {}) {
  const headers = { Authorization: `Bearer ${sessionStorage.token}` };
  const reply = await fetch(`api/${name}`, { method: "POST", headers, body: JSON.stringify(body) })
    .catch(() => Promise.reject(new Error("The server does not answer, so nothing was saved.")));
  const answer = await reply.json();
  if (!reply.ok) throw Object.assign(new Error(answer.error), { status: reply.status });
  return answer;
}

// Steps run one after another, so that a fast typist's keys land on the right facts.
let steps = Promise.resolve();
let failures = 0;
export function step(action) {
  const failedBefore = failures;
  steps = steps
    .then(() => failures === failedBefore && action())
    .catch((error) => {
      failures += 1;
      say(error.message, true);
    });
}

export const current = { keys: {}, views: {} };

export function show(keys, ...children) {
  current.keys = keys;
  byId("view").replaceChildren(...children.filter(Boolean));
}

// A button for one of the view's keys. Pressing it keeps the selection, which it may be about to read.
export function action(label, key, attributes) {
  const onclick = (event) => {
    event.stopPropagation();
    step(current.keys[key]);
  };
  return button(label, key, onclick, { onmousedown: (event) => event.preventDefault(), ...attributes });
}

export function badge(state, labels) {
  return el("span", { class: `state ${state}` }, labels[state]);
}

export function signature(by) {
  return by && el("p", { class: "quiet" }, `${by.reviewer}, ${new Date(by.time).toLocaleString()}`);
}

// Marks the chosen card and its quotes, and brings both into view.
export function reveal(key) {
  let first;
  for (const mark of document.querySelectorAll("mark")) {
    const isChosen = mark.keys.includes(key);
    mark.classList.toggle("chosen", isChosen);
    first ??= isChosen ? mark : undefined;
  }
  const pane = first?.closest(".panes > *").getBoundingClientRect();
  const place = first?.getBoundingClientRect();
  if (first && (place.top < pane.top || place.bottom > pane.bottom)) first.scrollIntoView({ block: "center" });
  document.querySelector(".facts [aria-current]")?.scrollIntoView({ block: "nearest" });
}

// `about` gives a key's classes and label.
export function highlighted(pieces, about, choose) {
  const parts = pieces.map(({ text, keys, ending }) => {
    if (!keys.length) return text;
    const label = ending.length ? about(ending[0]).label : null;
    const onclick = () => getSelection().isCollapsed && choose(keys);
    return Object.assign(el("mark", { class: about(keys[0]).classes, "data-label": label, onclick }, text), { keys });
  });
  const holder = el("div", { class: "note-text" });
  for (const part of parts) holder.append(part);
  return holder;
}

// The selection within a note, in code points, as the server counts.
export function selectionIn(holder) {
  const selection = getSelection();
  const range = selection.rangeCount && !selection.isCollapsed && selection.getRangeAt(0);
  if (!range || !holder?.contains(range.commonAncestorContainer)) return null;
  const before = new Range();
  before.setStart(holder, 0);
  before.setEnd(range.startContainer, range.startOffset);
  const start = [...before.toString()].length;
  return { quote: range.toString(), start, end: start + [...range.toString()].length };
}

// Finds typed words in a note, for those who use no mouse.
export function spanOf(text, words) {
  const pattern = words.trim().replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replace(/\s+/g, "\\s+");
  const matches = pattern ? [...text.matchAll(new RegExp(pattern, "giu"))] : [];
  if (matches.length !== 1) {
    throw new Error(matches.length
      ? `Those words stand ${matches.length} times in the note. Type more, or select them.`
      : "The note does not have those words.");
  }
  const start = [...text.slice(0, matches[0].index)].length;
  return { start, end: start + [...matches[0][0]].length };
}
