import { ask, choices, field } from "./dialogs.js";
import {
  action, badge, call, CONFLICT, count, el, highlighted, remember, reveal, reviewer, say, selectionIn,
  show, signature, spanOf, step, visit,
} from "./page.js";
import { showQueue } from "./queue.js";

const STATES = {
  review: "? To check", confirmed: "✓ Confirmed", corrected: "✎ Corrected", given: "From the request",
  missing: "○ Not documented", disabled: "Does not apply",
};

let form, key;
const questions = () => form.items.filter((item) => item.state);
const chosen = () => questions().find((item) => item.key === key);

export async function showForm(place = {}) {
  form = await call("form");
  key = place.key;
  key = (chosen() ?? questions().find((item) => item.state === "review") ?? questions()[0])?.key;
  visit({ view: "form" });
  draw();
}

async function answer(action, more = {}) {
  try {
    form = await call("answer", { revision: form.revision, reviewer: reviewer(), key, action, ...more });
  } catch (error) {
    if (error.status === CONFLICT) {
      form = await call("form");
      draw();
    }
    throw error;
  }
  const at = questions().indexOf(chosen());
  if (action !== "undo") key = (questions().slice(at).find((item) => item.state === "review") ?? chosen()).key;
  draw();
  say("Saved.");
}

function askAnswer(item) {
  const holders = [...document.querySelectorAll(".note-text")];
  const selected = holders.map((holder, note) => ({ note, ...selectionIn(holder) })).find((each) => each.quote);
  const value = item.options.length ? choices(item.options, item.answers[0]?.value) : el("input", { value: item.answers[0]?.value ?? "", autocomplete: "off" });
  const words = selected?.quote ?? item.answers[0]?.quote ?? "";
  const quote = el("input", { value: words.replace(/\s+/g, " "), readonly: !!selected, autocomplete: "off" });
  const adds = el("input", { type: "checkbox" });
  const typed = () => {
    if (quote.value === quote.defaultValue && item.answers[0]?.quote) return item.answers[0];
    const texts = holders.map((holder) => holder.textContent);
    const squeezed = (text) => text.toLowerCase().replace(/\s+/g, " ").trim();
    const note = Math.max(0, texts.findLastIndex((text) => squeezed(text).includes(squeezed(quote.value))));
    return { note, ...spanOf(texts[note], quote.value) };
  };
  const controls = [
    field(`Answer${item.hint}`, value),
    field("The note’s words that say so", quote),
    item.repeats && item.answers.length > 0 && el("div", {}, el("label", { class: "line" }, adds, " Keep the other answers")),
  ];
  ask(item.text, controls, () => {
    const { note, start, end } = selected ?? typed();
    return answer("correct", { key: item.key, value: value.value, note, start, end, adds: adds.checked });
  });
}

function choose(next) {
  key = next;
  document.querySelector(".facts").replaceChildren(...form.items.map(card));
  reveal(key);
  remember({ key });
}

function move(by) {
  const all = questions();
  choose(all[Math.max(0, Math.min(all.length - 1, all.indexOf(chosen()) + by))]?.key);
}

const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  a: () => answer("confirm"),
  r: () => answer("clear"),
  v: () => askAnswer(chosen()),
  u: () => answer("undo"),
  p: () => print(),
  q: () => showQueue(),
};

function card(item) {
  if (!item.state) return el("li", { class: "group" }, el("h2", {}, item.text));
  const isChosen = item.key === key;
  const onclick = () => !isChosen && step(() => choose(item.key));
  return el("li", { class: item.answers.length > 0 && "answer", "aria-current": isChosen && "true", onclick },
    el("div", { class: "line" },
      el("span", { class: "grow" }, item.text, item.required && " (required)"),
      badge(item.state, STATES)),
    item.answers.map((each) => [
      el("p", { class: "what" }, each.value),
      each.quote && el("p", { class: "quiet" }, `“${each.quote}” (${form.notes[each.note].note})`),
    ]),
    item.reason && el("p", { class: "reason" }, `Why: ${item.reason}`),
    signature(item.by),
    isChosen && item.state !== "disabled" && el("div", { class: "actions" },
      item.answers.length > 0 && [action("Confirm", "a"), action("Clear", "r")],
      action("Answer", "v")));
}

function draw() {
  const about = () => ({ classes: "answer", label: null });
  const chooseAmong = (keys) => step(() => choose(keys[(keys.indexOf(key) + 1) % keys.length]));
  const inState = (state) => questions().filter((item) => item.state === state).length;
  show(KEYS,
    el("div", { class: "bar" },
      action("Queue", "q"),
      el("h1", {}, form.title),
      el("span", { class: "quiet grow" }, form.patient),
      el("strong", {}, `${count(inState("review"), "answer")} to check · ${inState("missing")} not documented`),
      action("Undo", "u", { disabled: !form.can_undo }),
      action("Print", "p")),
    form.warnings.length > 0 && el("p", { class: "bar reason" }, form.warnings.join(" ")),
    el("div", { class: "panes" },
      el("section", { class: "scrolls", "aria-label": "Notes" }, form.notes.map((each) => [
        el("h2", {}, [each.note, each.date].filter(Boolean).join(" · ")),
        highlighted(each.pieces, about, chooseAmong),
      ])),
      el("ul", { class: "cards facts scrolls", "aria-label": "Questions" })));
  choose(key);
}
