// The note that is open, and what is selected in each of its panels.
import { byId, call, CONFLICT, reviewer, say } from "./page.js";
import { load } from "./queue.js";

const PANELS = { facts: (note) => note.facts, aside: (note) => note.set_aside, list: (note) => note.list.lines };

export const opened = { note: null, panel: "facts", keys: {}, draw: null };
export const isOpen = (item) => item.state === "review" || item.state === "audit";
export const itemsOf = (panel = opened.panel) => PANELS[panel](opened.note);
export const chosen = (panel = opened.panel) => itemsOf(panel).find((item) => item.key === opened.keys[panel]);
export const noteText = () => document.querySelector(".note-text");

export async function open(name, { panel = "facts", keys = {} }) {
  Object.assign(opened, { note: await call("note", { name, reviewer: reviewer() }), panel, keys: { ...keys } });
  for (const each of Object.keys(PANELS)) {
    if (!chosen(each)) opened.keys[each] = (itemsOf(each).find(isOpen) ?? itemsOf(each)[0])?.key;
  }
}

// Saves a decision on the panel's facts or list. `next` may name the item to select afterwards.
export async function decide(panel, request, next = () => {}) {
  const { name, list, revision } = opened.note;
  const before = itemsOf(panel);
  const [route, seen] = panel === "list" ? ["list", list.revision] : ["decide", revision];
  try {
    opened.note = await call(route, { name, revision: seen, reviewer: reviewer(), ...request });
  } catch (error) {
    if (error.status === CONFLICT) {
      // The selection stays, or is empty if its item is gone, so that a retry can hit no other.
      opened.note = await call("note", { name, reviewer: reviewer() });
      opened.draw();
    }
    throw error;
  }
  opened.panel = panel;
  opened.keys[panel] = (next(before) ?? chosen() ?? itemsOf()[0])?.key;
  opened.draw();
  const { fault, facts, list: { lines } } = opened.note;
  say(fault || ([...facts, ...lines].some(isOpen) ? "Saved." : "Saved. This note is clear: Enter opens the next."), !!fault);
  load().catch(() => byId("progress").replaceChildren());
}

export function nextOpen() {
  const items = itemsOf();
  return [...items.slice(items.indexOf(chosen()) + 1), ...items].find(isOpen);
}

export function firstChanged(before) {
  const was = new Set(before.map((item) => JSON.stringify(item)));
  return itemsOf().find((item) => !was.has(JSON.stringify(item)));
}
