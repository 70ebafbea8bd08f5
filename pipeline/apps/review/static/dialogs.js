// The dialogs. Each stays open, with the fault shown, until its change is saved or it is closed.
import { button, byId, call, el } from "./page.js";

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

export function ask(title, controls, save) {
  const dialog = byId("dialog");
  const fault = el("p", { class: "fault", role: "alert" });
  let isSaving = false;
  const onsubmit = async (event) => {
    event.preventDefault();
    if (isSaving) return;
    isSaving = true;
    try {
      await save?.();
      dialog.close();
    } catch (error) {
      fault.textContent = error.message;
    }
    isSaving = false;
  };
  const onkeydown = (event) => {
    if (event.key === "Enter" && event.target.matches("select")) onsubmit(event);
  };
  const actions = el("div", { class: "actions" },
    save && el("button", { type: "submit" }, "Save ", el("kbd", {}, "Enter")),
    button(save ? "Cancel" : "Close", "Esc", () => dialog.close()));
  dialog.setAttribute("aria-label", title);
  dialog.replaceChildren(el("form", { onsubmit, onkeydown }, el("h2", {}, title), controls, fault, actions));
  dialog.showModal();
  dialog.querySelector("input")?.select();
}

// A search box with its results. `scope` gives the resource type and the element to search for.
export function codeSearch(words, scope, mayBeNone = false) {
  const input = el("input", { value: words, autocomplete: "off", spellcheck: "false", role: "combobox", "aria-controls": "found" });
  const list = el("div", { id: "found", class: "options", role: "listbox", "aria-label": "Codes" });
  let found = [], at = 0, latest, isSeen = true;
  const draw = () => {
    list.replaceChildren(...found.map((each, n) => button(
      [el("span", { class: "code" }, each.code), " ", each.display], null,
      () => { at = n; draw(); input.focus(); },
      { role: "option", tabindex: -1, "aria-selected": String(n === at), ondblclick: () => input.form.requestSubmit() })));
    if (!found.length) list.append(el("p", { class: "quiet" }, "No allowed code matches."));
    list.children[at]?.scrollIntoView({ block: "nearest" });
  };
  const search = () => {
    isSeen = false;
    const mine = (latest = call("search", { ...scope(), text: input.value }).then((codes) => {
      if (mine !== latest) return;
      [found, at, isSeen] = [mayBeNone ? [...codes, NO_CODE] : codes, 0, true];
      draw();
    }));
  };
  input.addEventListener("input", search);
  input.addEventListener("keydown", (event) => {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!move || !found.length) return;
    event.preventDefault();
    at = (at + move + found.length) % found.length;
    draw();
  });
  search();
  return {
    input,
    search,
    controls: [field("Search by words or code (↑ ↓ to choose)", input), list],
    async chosen() {
      if (!isSeen) {
        await latest;
        throw new Error("Check the chosen code, then press Enter again.");
      }
      return found[at]?.code && { system: found[at].system, code: found[at].code };
    },
  };
}
