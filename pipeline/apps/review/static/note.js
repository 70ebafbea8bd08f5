import { ask, choices, codeSearch, field } from "./dialogs.js";
import {
  action, badge, call, count, current, el, highlighted, reveal, reviewer, say, selectionIn, show,
  signature, spanOf, step,
} from "./page.js";
import { load, openNext, showQueue } from "./queue.js";

const STATES = {
  review: "? To review", audit: "◎ Audit", unflagged: "Not flagged", accepted: "✓ Accepted",
  rejected: "✕ Rejected", corrected: "✎ Corrected", added: "+ Added",
};
const SYSTEMS = { snomed: "SNOMED CT", loinc: "LOINC", rxnorm: "RxNorm", cvx: "CVX" };
const isOpen = (fact) => fact.state === "review" || fact.state === "audit";
const isDenied = (fact) => fact.status === "refuted" || fact.status === "not-taken";
const label = (fact) => `${isDenied(fact) ? "denied" : fact.kind}${isOpen(fact) ? " ?" : ""}`;
const statusName = (type) => (type === "FamilyMemberHistory" ? "Relative" : "Status");

let note, key;
const chosen = () => note.facts.find((fact) => fact.key === key);

export async function showNote(name) {
  note = await call("note", { name, reviewer: reviewer() });
  key = (note.facts.find(isOpen) ?? note.facts[0])?.key;
  draw(true);
}

async function decide(action, more = {}) {
  const { name, revision } = note;
  const known = new Set(note.facts.map((fact) => fact.key));
  const before = new Map(note.facts.map((fact) => [fact.key, JSON.stringify(fact)]));
  try {
    note = await call("decide", { name, revision, reviewer: reviewer(), action, key: key ?? "", ...more });
  } catch (error) {
    if (error.status === 409) {
      document.getElementById("dialog").close();
      await showNote(name);
      say(error.message, true);
    }
    throw error;
  }
  const at = note.facts.findIndex((fact) => fact.key === key);
  const inTurn = [...note.facts.slice(at + 1), ...note.facts];
  const next = {
    accept: () => inTurn.find(isOpen),
    reject: () => inTurn.find(isOpen),
    add: () => note.facts.find((fact) => !known.has(fact.key)),
    undo: () => note.facts.find((fact) => before.get(fact.key) !== JSON.stringify(fact)),
  }[action]?.();
  key = (next ?? chosen() ?? note.facts[0])?.key;
  draw();
  say(note.facts.some(isOpen) ? "Saved." : "Saved. This note is clear: Enter opens the next.");
  load().catch(() => {});
}

const correct = (fact, change) => decide("correct", { key: fact.key, change });

function move(by) {
  const at = note.facts.findIndex((fact) => fact.key === key);
  choose(note.facts[Math.max(0, Math.min(note.facts.length - 1, at + by))]?.key);
}

function choose(next) {
  key = next;
  document.querySelector(".facts").replaceChildren(...note.facts.map(card));
  reveal(key);
}

function pick(n) {
  const other = chosen()?.alternatives[n];
  return other && correct(chosen(), { system: other.system, code: other.code });
}

function askCode(fact) {
  const search = codeSearch(fact.text, () => ({ resource_type: fact.resource_type, path: fact.path }));
  ask(`Code for “${fact.text}”`, search.controls, async () => {
    const code = await search.chosen();
    if (!code) throw new Error("Choose a code.");
    await correct(fact, code);
  });
}

function askStatus(fact) {
  const status = choices(fact.statuses, fact.status);
  status.size = Math.max(2, Math.min(8, fact.statuses.length));
  ask(`“${fact.text}”`, field(statusName(fact.resource_type), status), () => correct(fact, { status: status.value }));
}

function askValue(fact) {
  if (!fact.value_name) return say("This fact has no value.");
  const value = el("input", { value: fact.detail ?? "", autocomplete: "off" });
  ask(`“${fact.quote}”`, field(fact.value_name, value), () => correct(fact, { value: value.value }));
}

function askNew() {
  const holder = document.querySelector(".note-text");
  if (!holder) return say("This Bundle was written without the note’s text.");
  const selected = selectionIn(holder);
  const quote = el("input", { value: selected?.quote.replace(/\s+/g, " ") ?? "", readonly: !!selected, autocomplete: "off" });
  const type = choices(Object.keys(current.types));
  const search = codeSearch(quote.value, () => ({ resource_type: type.value, path: "" }), true);
  const status = choices([]), value = el("input", { autocomplete: "off" });
  const statusField = field("Status", status), valueField = field("Value", value);
  const fit = () => {
    const { statuses, value_name } = current.types[type.value];
    status.replaceChildren(...choices(statuses).children);
    status.selectedIndex = 0;
    statusField.firstChild.data = statusName(type.value);
    valueField.firstChild.data = value_name ?? "";
    valueField.hidden = !value_name;
  };
  type.addEventListener("change", () => { fit(); search.search(); });
  quote.addEventListener("input", () => { search.input.value = quote.value; search.search(); });
  fit();
  const controls = [field("The note’s words", quote), field("Type", type), search.controls, statusField, valueField];
  ask("Add a fact", controls, async () => {
    const { start, end } = selected ?? spanOf(holder.textContent, quote.value);
    const change = { ...(await search.chosen()), status: status.value, value: value.value };
    await decide("add", { resource_type: type.value, start, end, change });
  });
  if (selected) type.focus();
}

const onFact = (action) => () => chosen() && action(chosen());
const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  a: onFact(() => decide("accept")),
  r: onFact(() => decide("reject")),
  c: onFact(askCode),
  s: onFact(askStatus),
  v: onFact(askValue),
  n: askNew,
  u: () => decide("undo"),
  A: () => decide("accept-rest"),
  Enter: () => openNext(note.name),
  q: showQueue,
  ...Object.fromEntries([0, 1, 2, 3].map((n) => [n + 1, () => pick(n)])),
};

function card(fact) {
  const isChosen = fact.key === key;
  const system = Object.entries(SYSTEMS).find(([name]) => fact.system?.includes(name))?.[1];
  const about = [
    fact.resource_type,
    el("strong", {}, fact.status),
    fact.code && el("span", {}, `${system ?? fact.system} `, el("span", { class: "code" }, fact.code)),
    fact.icd10cm && `ICD-10-CM ${fact.icd10cm}`,
    fact.state !== "added" && `confidence ${fact.confidence.toFixed(2)}`,
  ].filter(Boolean);
  const onclick = () => !isChosen && step(() => choose(fact.key));
  return el("li", { class: `${fact.kind} ${fact.state}`, "aria-current": isChosen && "true", onclick },
    el("div", { class: "line" },
      el("span", { class: "what" }, fact.display ?? `“${fact.text}” has no code`),
      badge(fact.state, STATES)),
    el("p", { class: "quiet" }, about.map((part, n) => [n ? " · " : "", part])),
    fact.detail && fact.detail !== fact.status && el("p", {}, fact.detail),
    fact.reasons.map((reason) => el("p", { class: "reason" }, `Why: ${reason}`)),
    isChosen && [
      el("p", {}, `The note: “${fact.quote}”`),
      signature(fact.by),
      el("div", { class: "actions" },
        action("Accept", "a"), action("Reject", "r"), action("Code", "c"),
        fact.statuses.length > 1 && action(statusName(fact.resource_type), "s"),
        fact.value_name && action(fact.value_name, "v")),
      fact.alternatives.length > 0 && el("div", { class: "options" }, fact.alternatives.map((other, n) =>
        action([el("span", { class: "code" }, other.code), ` ${other.display}`], String(n + 1)))),
    ]);
}

function draw(isNew = false) {
  const scrolled = [...document.querySelectorAll(".panes > *")].map((pane) => pane.scrollTop);
  const facts = new Map(note.facts.map((fact) => [fact.key, fact]));
  const about = (each) => ({ classes: `${facts.get(each).kind} ${facts.get(each).state}`, label: label(facts.get(each)) });
  // Where quotes overlap, each click takes the next.
  const chooseAmong = (keys) => step(() => choose(keys[(keys.indexOf(key) + 1) % keys.length]));
  const open = note.facts.filter(isOpen).length;
  show(KEYS,
    el("div", { class: "bar" },
      action("Queue", "q"),
      el("h1", {}, note.note),
      el("span", { class: "quiet grow" }, [note.patient, note.date].filter(Boolean).join(" · ")),
      el("strong", { id: "open" }, open ? `${count(open, "fact")} open` : "✓ Clear"),
      action("Add a fact", "n"),
      action("Accept the rest", "A", { disabled: note.facts.every((fact) => fact.by) }),
      action("Undo", "u", { disabled: !note.can_undo }),
      action("Next", "Enter")),
    note.outdated.length > 0 && el("p", { class: "bar reason" },
      `The note has changed, so these earlier decisions are not applied: ${note.outdated.join("; ")}`),
    el("div", { class: "panes" },
      el("section", { "aria-label": "Note" }, note.pieces
        ? highlighted(note.pieces, about, chooseAmong)
        : el("p", { class: "quiet" }, "This Bundle was written without the note’s text. Each fact shows its quote.")),
      el("ul", { class: "facts", "aria-label": "Facts" })));
  if (!isNew) document.querySelectorAll(".panes > *").forEach((pane, n) => pane.scrollTo(0, scrolled[n]));
  choose(key);
}
