import { choices, field } from "./dialogs.js";
import { button, byId, call, count, current, el, remember, say, show, step, visit } from "./page.js";

const SHOWN = [["open", "To review"], ["audit", "With an audit"], ["done", "Cleared"], ["all", "All notes"]];
const percent = (share) => `${Math.round(100 * share)}%`;

export async function load() {
  const queue = await call("queue", current.filter);
  const { notes, cleared, open, audit } = queue.progress;
  const precision = audit.checked
    ? ` · audit: ${audit.right} of ${audit.checked} right (${audit.range.map(percent).join(" to ")})`
    : "";
  byId("progress").replaceChildren(
    el("progress", { max: notes || 1, value: cleared, "aria-label": "Notes cleared" }),
    `${cleared.toLocaleString("en")} of ${count(notes, "note")} cleared · ${count(open, "fact")} open${precision}`);
  return queue;
}

const passed = new Set();
export async function openNext(after) {
  passed.add(after);
  const next = (await load()).notes.find((note) => !passed.has(note.name));
  if (next) return current.views.note(next.name);
  await showQueue();
  say("That was the last note of this list.");
}

export async function showQueue({ row } = {}) {
  const { filter } = current;
  const left = row ?? history.state?.name;
  passed.clear();
  let queue, at = 0;
  const rows = el("tbody");
  const footer = el("div", { class: "bar repeats" });
  const form = el("span");
  const open = (n) => {
    move(n);
    return queue.notes[n] && current.views.note(queue.notes[n].name);
  };
  const move = (to) => {
    rows.children[at]?.removeAttribute("aria-current");
    at = Math.max(0, Math.min(queue.notes.length - 1, to));
    rows.children[at]?.setAttribute("aria-current", "true");
    rows.children[at]?.scrollIntoView({ block: "nearest" });
    if (rows.isConnected) remember({ filter, row: queue.notes[at]?.name });
  };
  const draw = async (change = {}) => {
    Object.assign(filter, change);
    queue = await load();
    rows.replaceChildren(...queue.notes.map((note, n) => el("tr", { onclick: () => step(() => open(n)) },
      el("td", {}, note.note),
      el("td", {}, note.patient),
      el("td", { class: "date" }, note.date),
      el("td", { class: "number" }, note.open ? note.open - note.audits : "✓ none"),
      el("td", { class: "number" }, note.audits || ""),
      el("td", { class: "number" }, note.open ? note.least.toFixed(2) : ""))));
    const first = filter.page * queue.size;
    const turn = (by) => () => step(() => draw({ page: filter.page + by }));
    footer.replaceChildren(
      el("span", { class: "grow quiet" }, queue.total
        ? `${first + 1} to ${first + queue.notes.length} of ${count(queue.total, "note")}, the least certain first`
        : "No note matches."),
      button("Previous", null, turn(-1), { disabled: !filter.page }),
      button("Next", null, turn(1), { disabled: first + queue.size >= queue.total }));
    form.replaceChildren(queue.form ? button(`Form: ${queue.form}`, "f", () => step(() => current.views.form())) : "");
    move(0);
  };
  const filtering = (name, control, event) => {
    control.addEventListener(event, () => step(() => draw({ [name]: control.value, page: 0 })));
    return control;
  };
  const [text, patient] = ["text", "patient"].map((name) => filtering(name, el("input", { type: "search", size: 14, value: filter[name] }), "input"));
  const types = [["", "Any"], ...Object.keys(current.types)];
  await draw();
  visit({ view: "queue" });
  const heads = ["Note", "Patient", "Date", "To review", "To audit", "Least confidence"];
  show(
    {
      j: () => move(at + 1),
      k: () => move(at - 1),
      Enter: () => open(at),
      "/": () => text.focus(),
      f: () => queue.form && current.views.form(),
    },
    el("div", { class: "bar" },
      field("Show ", filtering("show", choices(SHOWN, filter.show), "change")),
      field("Type ", filtering("resource_type", choices(types, filter.resource_type), "change")),
      field("Note id ", text),
      field("Patient ", patient),
      el("span", { class: "grow" }),
      form),
    el("div", { class: "scroll" }, el("table", { class: "queue" },
      el("thead", {}, el("tr", {}, heads.map((head, n) => el("th", { class: n > 2 && "number" }, head)))),
      rows)),
    footer);
  move(queue.notes.findIndex((note) => note.name === left));
}
