// The dialogs. Each stays open, with the fault shown, until its change is saved or it is closed.
import { button, byId, call, el, UNCONFIRMED } from "./page.js";

const NO_CODE = { display: "No code: keep the note’s words alone" };

export function field(label, control) {
  return el("label", {}, label, control);
}

export function choices(options, chosen) {
  return el("select", {}, options.map((option) => {
    const [value, label] = Array.isArray(option) ? option : [option, option];
    return el("option", { value, selected: value === chosen }, label);
  }));
}

// `save` is told whether the reviewer has seen a warning about this very input.
export function ask(title, controls, save, warning = "") {
  const dialog = byId("dialog");
  const fault = el("p", { role: "alert" });
  const submit = save && el("button", { type: "submit", class: "primary" });
  let isSaving = false, isWarned;
  const tell = (text, warns) => {
    isWarned = warns;
    Object.assign(fault, { textContent: text, className: warns ? "reason" : "fault" });
    submit?.replaceChildren(warns ? "Save anyway " : "Save ", el("kbd", {}, "Enter"));
  };
  const onsubmit = async (event) => {
    event.preventDefault();
    if (isSaving) return;
    isSaving = true;
    try {
      await save?.(isWarned);
      if (fault.isConnected) dialog.close();
    } catch (error) {
      tell(error.message, error.status === UNCONFIRMED);
    }
    isSaving = false;
  };
  const onkeydown = (event) => {
    if (event.key !== "Enter") return;
    // A key that is held down must not pass a warning unseen.
    if (event.repeat) event.preventDefault();
    else if (event.target.matches("select")) onsubmit(event);
  };
  tell(warning, !!warning);
  dialog.setAttribute("aria-label", title);
  dialog.replaceChildren(el("form", { onsubmit, onkeydown, oninput: () => tell("", false) },
    el("h2", {}, title),
    el("div", { class: "controls" }, controls),
    fault,
    el("div", { class: "actions" }, submit, button(save ? "Cancel" : "Close", "Esc", () => dialog.close()))));
  dialog.showModal();
  dialog.querySelector("input")?.select();
}

// For a change that has no dialog of its own, in which a warning could stand.
export async function withWarning(title, save) {
  try {
    await save(false);
  } catch (error) {
    if (error.status !== UNCONFIRMED) throw error;
    ask(title, [], save, error.message);
  }
}

export const ofElement = (scope) => (text) => call("search", { ...scope(), text });
export const ofIcd10cm = (text) => call("icd10cm", { text });

// A search box with its results. Only an unmistakable one is selected for the reviewer.
export function codeSearch(words, find, mayBeNone = false) {
  const input = el("input", {
    value: words, autocomplete: "off", spellcheck: "false", role: "combobox", "aria-controls": "found", "aria-expanded": "true",
  });
  const list = el("div", { id: "found", class: "options", role: "listbox", "aria-label": "Codes" });
  let found = [], at = -1, latest, isSeen = true;
  const select = (n) => {
    at = n;
    list.querySelectorAll("button").forEach((each, place) => each.setAttribute("aria-selected", place === at));
    input.setAttribute("aria-activedescendant", at < 0 ? "" : `found-${at}`);
    list.children[Math.max(0, at)]?.scrollIntoView({ block: "nearest" });
  };
  const choose = (n) => {
    if (n !== at) list.dispatchEvent(new Event("input", { bubbles: true }));
    select(n);
    input.focus();
  };
  const draw = (codes, otherwise) => {
    [found, isSeen] = [mayBeNone ? [...codes, NO_CODE] : codes, true];
    list.replaceChildren(...found.map((each, n) => button(
      [el("span", { class: "code" }, each.code), " ", each.display], null, () => choose(n),
      { id: `found-${n}`, role: "option", tabindex: -1, ondblclick: () => input.form.requestSubmit() })));
    if (!codes.length) list.append(el("p", { class: "quiet" }, otherwise));
    select(found[0]?.is_sure ? 0 : -1);
  };
  const search = () => {
    isSeen = false;
    select(-1);
    const mine = (latest = find(input.value).then(
      (codes) => mine === latest && draw(codes, input.value.trim() ? "No allowed code matches." : "Type words or a code."),
      (error) => mine === latest && draw([], error.message)));
  };
  input.addEventListener("input", search);
  input.addEventListener("keydown", (event) => {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!move || !found.length) return;
    event.preventDefault();
    if (isSeen) choose((Math.max(at, move < 0 ? 0 : -1) + move + found.length) % found.length);
  });
  search();
  return {
    input,
    search,
    controls: [field("Search by words or code (↑ ↓ to choose)", input), list],
    // Empty for "no code".
    async chosen() {
      if (!isSeen) {
        await latest;
        throw new Error("Check the chosen code, then press Enter again.");
      }
      if (at < 0) throw new Error("Choose a code, with ↓ or a click.");
      return found[at].code ? { system: found[at].system, code: found[at].code } : {};
    },
  };
}
