// The panel of the encounter's list of diagnoses.
import { ask, codeSearch, field, ofIcd10cm } from "./dialogs.js";
import { chosen, decide, firstChanged, itemsOf, nextOpen, noteText, opened } from "./opened.js";
import { action, badge, button, current, el, placeOf, say, selectionIn, signature, step } from "./page.js";

const STATES = { review: "? To check", unflagged: "Proposed", accepted: "✓ Accepted", rejected: "✕ Removed", added: "+ Added" };
export const listed = () => itemsOf("list").filter((line) => line.state !== "rejected");
const rankOf = (line) => listed().indexOf(line) + 1;
const add = (request) => decide("list", { action: "add", ...request }, () => listed().find((line) => line.code === request.code));

export function askNew() {
  const selected = selectionIn(noteText());
  const words = selected?.quote.replace(/\s+/g, " ") ?? "";
  const search = codeSearch(words, ofIcd10cm);
  const quote = el("input", { value: words, readonly: !!selected, autocomplete: "off" });
  const controls = [search.controls, noteText() && field("The note’s words that support it (optional)", quote)];
  ask("Add a diagnosis", controls, async (is_confirmed) => {
    const place = quote.value.trim() ? placeOf(noteText().textContent, selected ?? { quote: quote.value }) : {};
    await add({ code: (await search.chosen()).code, ...place, is_confirmed });
  });
}

function askCode(line) {
  const search = codeSearch(line.code.slice(0, 3), ofIcd10cm);
  ask(`In place of ${line.code} ${line.title}`, search.controls, async (is_confirmed) =>
    add({ code: (await search.chosen()).code, replaces: line.code, is_confirmed }));
}

function move(line, rank) {
  const isMoved = rank !== rankOf(line) && rank >= 1 && rank <= listed().length;
  return isMoved && decide("list", { action: "move", code: line.code, rank });
}

const onLine = (act) => () => (chosen() ? act(chosen()) : say("Select a code first."));
const onListed = (act) => onLine((line) => (rankOf(line) ? act(line) : say("This code is removed. Press a to put it back.")));
export const keys = {
  a: onLine(({ code }) => decide("list", { action: "accept", code }, nextOpen)),
  r: onListed((line) => {
    const rank = rankOf(line);
    return decide("list", { action: "remove", code: line.code }, () => listed()[rank - 1] ?? listed().at(-1));
  }),
  c: onListed(askCode),
  K: onListed((line) => move(line, rankOf(line) - 1)),
  J: onListed((line) => move(line, rankOf(line) + 1)),
  1: onListed((line) => move(line, 1)),
  u: () => decide("list", { action: "undo" }, firstChanged),
};

export function card(line, isChosen) {
  const rank = rankOf(line), isElsewhere = line.name !== opened.note.name;
  const openIt = (event) => {
    event.stopPropagation();
    step(() => current.views.note(line.name, { panel: "list", keys: { list: line.key } }));
  };
  return [
    el("div", { class: "line" },
      rank > 0 && el("span", { class: "rank" }, rank),
      el("span", { class: "what code" }, line.code),
      badge(line.state, STATES)),
    el("p", { class: "title" }, line.title),
    line.quote && el("p", { class: "quiet" }, `“${line.quote}”`, isElsewhere && ` (${line.note})`),
    el("p", { class: "quiet" }, `Rule: ${line.rule}`),
    line.question && el("p", { class: "question" }, `Ask: ${line.question}`),
    line.reasons.map((reason) => el("p", { class: "reason" }, `Why: ${reason}`)),
    isChosen && [
      signature(line.by),
      el("div", { class: "actions" },
        action(rank ? "Accept" : "Put back", "a"),
        rank > 0 && [
          action("Remove", "r"), action("Change", "c"),
          action("Up", "K", { disabled: rank === 1 }),
          action("Down", "J", { disabled: rank === listed().length }),
          action("First", "1", { disabled: rank === 1 }),
        ],
        isElsewhere && button("Open its note", null, openIt)),
    ],
  ];
}
