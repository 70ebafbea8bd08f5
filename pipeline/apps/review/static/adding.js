// Adds a fact: for the selected text, for typed words, or for a mention that was set aside.
import { ask, choices, codeSearch, field, ofElement } from "./dialogs.js";
import { statusName } from "./facts.js";
import { chosen, decide, firstChanged, noteText } from "./opened.js";
import { action, call, current, el, placeOf, say, selectionIn } from "./page.js";

export async function askNew(selected = selectionIn(noteText())) {
  if (!noteText()) return say("This Bundle was written without the note’s text.");
  const quote = el("input", { value: selected?.quote.replace(/\s+/g, " ") ?? "", readonly: !!selected, autocomplete: "off" });
  const draftOf = (resource_type) => call("draft", { text: quote.value, resource_type });
  const first = await draftOf(selected?.resource_type);
  const type = choices(Object.keys(current.types), first.resource_type);
  const search = codeSearch(first.name, ofElement(() => ({ resource_type: type.value, path: "" })), true);
  const status = choices([]), value = el("input", { value: first.value, autocomplete: "off" });
  const statusField = field("Status", status), valueField = field("Value", value);
  const fit = () => {
    const { statuses, value_name } = current.types[type.value];
    status.replaceChildren(...choices(statuses).children);
    status.selectedIndex = 0;
    statusField.firstChild.data = statusName(type.value);
    valueField.firstChild.data = value_name ?? "";
    valueField.hidden = !value_name;
  };
  // What the reviewer typed into a field stays. The others follow the words and the type.
  let drafted = first, drafting;
  const redraft = () => {
    const mine = (drafting = draftOf(type.value).then((draft) => {
      if (mine !== drafting) return;
      if (search.input.value === drafted.name) search.input.value = draft.name;
      if (value.value === drafted.value) value.value = draft.value;
      drafted = draft;
      search.search();
    }, () => search.search()));
  };
  type.addEventListener("change", () => { fit(); redraft(); });
  quote.addEventListener("input", redraft);
  fit();
  const controls = [
    el("div", { class: "pair" }, field("The note’s words", quote), field("Type", type)),
    search.controls,
    el("div", { class: "pair" }, statusField, valueField),
  ];
  ask("Add a fact", controls, async (is_confirmed) => {
    await drafting;
    const place = placeOf(noteText().textContent, selected ?? { quote: quote.value });
    const change = { ...(await search.chosen()), status: status.value, value: value.value };
    await decide("facts", { action: "add", resource_type: type.value, ...place, change, is_confirmed }, firstChanged);
  });
  if (selected) search.input.select();
}

// The panel of the mentions that were set aside.
export const keys = { a: () => (chosen() ? askNew(chosen()) : say("Select a mention first.")) };

export function card(mention, isChosen) {
  return [
    el("div", { class: "line" },
      el("span", { class: "what" }, mention.quote ? `“${mention.quote}”` : `Characters ${mention.start} to ${mention.end}`),
      mention.is_added && el("span", { class: "state" }, "+ Now a fact")),
    el("p", { class: "quiet" }, `${mention.kind} · ${mention.reason}`),
    isChosen && mention.quote && el("div", { class: "actions" }, action("Make it a fact", "a")),
  ];
}
