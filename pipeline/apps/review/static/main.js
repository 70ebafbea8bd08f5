import { ask } from "./dialogs.js";
import { showForm } from "./form.js";
import { showNote } from "./note.js";
import { byId, call, current, el, step } from "./page.js";
import { showQueue } from "./queue.js";

const HELP = [
  ["j k ↓ ↑", "next or previous"],
  ["a r", "accept or reject, then go to the next open fact"],
  ["1 2 3 4", "take a ranked alternative"],
  ["c s v", "change the code, the status or the value"],
  ["n", "add a fact for the selected text, or for words that you type"],
  ["A", "accept every fact not yet decided"],
  ["u", "undo your last decision on this note"],
  ["Enter", "open the next note"],
  ["q /", "go to the queue; filter it by id"],
  ["f p", "open the filled form; print it"],
];
const SAME = { ArrowDown: "j", ArrowUp: "k", Escape: "q" };

function help() {
  ask("Keys", el("table", {}, HELP.map(([keys, what]) => el("tr", {},
    el("td", {}, keys.split(" ").map((key) => [el("kbd", {}, key), " "])), el("td", {}, what)))));
}

function onKey(event) {
  if (byId("dialog").open || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, select")) {
    if (event.key === "Escape" || event.key === "Enter") event.target.blur();
    return;
  }
  if (event.key === "Enter" && event.target.matches("button:focus-visible")) return;
  if (event.shiftKey && event.key.startsWith("Arrow")) return;
  const key = SAME[event.key] ?? event.key;
  // A key that is held down must not accept facts unseen.
  if (event.repeat && key !== "j" && key !== "k") return;
  if (key !== "?" && !current.keys[key]) return;
  event.preventDefault();
  // A key typed ahead may find a dialog open by its turn, and was then meant for that.
  step(() => byId("dialog").open || (key === "?" ? help() : current.keys[key]?.()));
}

// The token comes after the #, which no request carries, and leaves the address bar at once.
function start() {
  sessionStorage.token = new URLSearchParams(location.hash.slice(1)).get("token") ?? sessionStorage.token;
  history.replaceState(null, "", location.pathname);
  step(async () => {
    const { reviewer, types } = await call("start");
    Object.assign(current, { types, views: { note: showNote, form: showForm } });
    byId("reviewer").value = sessionStorage.reviewer ?? reviewer;
    await showQueue();
  });
}

addEventListener("keydown", onKey);
addEventListener("hashchange", start);
byId("dialog").addEventListener("close", () => document.activeElement.blur());
byId("home").addEventListener("click", () => step(showQueue));
byId("help").addEventListener("click", help);
byId("reviewer").addEventListener("input", (event) => { sessionStorage.reviewer = event.target.value; });
start();
