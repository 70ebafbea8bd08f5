// The panel of a note's facts.
import { ask, choices, codeSearch, field, ofElement, ofIcd10cm, withWarning } from "./dialogs.js";
import { chosen, decide, firstChanged, nextOpen } from "./opened.js";
import { action, badge, el, say, signature } from "./page.js";

const STATES = {
  review: "? To review", audit: "◎ Audit", unflagged: "Not flagged", accepted: "✓ Accepted",
  rejected: "✕ Rejected", corrected: "✎ Corrected", added: "+ Added",
};
const SYSTEMS = { snomed: "SNOMED CT", loinc: "LOINC", rxnorm: "RxNorm", cvx: "CVX" };
export const statusName = (type) => (type === "FamilyMemberHistory" ? "Relative" : "Status");
const takesIcd10cm = (fact) => fact.resource_type === "Condition" && !["refuted", "unconfirmed"].includes(fact.status);

async function correct(fact, change, is_confirmed) {
  const same = () => chosen("facts");
  await decide("facts", { action: "correct", key: fact.key, change, is_confirmed }, same);
  if (change.code && takesIcd10cm(same()) && !same().icd10cm) say("Saved, but no ICD-10-CM code was found for it. Press i to choose one.", true);
}

function pick(fact, n) {
  const { system, code, display } = fact.alternatives[n] ?? {};
  return code && withWarning(display, (isConfirmed) => correct(fact, { system, code }, isConfirmed));
}

function askCode(fact) {
  const search = codeSearch(fact.text, ofElement(() => ({ resource_type: fact.resource_type, path: fact.path })));
  ask(`Code for “${fact.text}”`, search.controls, async (isConfirmed) => correct(fact, await search.chosen(), isConfirmed));
}

function askIcd10cm(fact) {
  if (!takesIcd10cm(fact)) return say("Only a Condition that is confirmed has an ICD-10-CM code.");
  const search = codeSearch(fact.icd10cm?.slice(0, 3) ?? fact.display?.replace(/ \([^()]*\)$/, "") ?? fact.text, ofIcd10cm, true);
  ask(`ICD-10-CM code for “${fact.text}”`, search.controls, async () => correct(fact, { icd10cm: (await search.chosen()).code ?? "" }));
}

function askStatus(fact) {
  const status = choices(fact.statuses, fact.status);
  status.size = Math.max(2, Math.min(8, fact.statuses.length));
  ask(`“${fact.text}”`, field(statusName(fact.resource_type), status), (isConfirmed) => correct(fact, { status: status.value }, isConfirmed));
}

function askValue(fact) {
  if (!fact.value_name) return say("This fact has no value.");
  const value = el("input", { value: fact.detail ?? "", autocomplete: "off" });
  ask(`“${fact.quote}”`, field(fact.value_name, value), (isConfirmed) => correct(fact, { value: value.value }, isConfirmed));
}

const onFact = (act) => () => (chosen() ? act(chosen()) : say("Select a fact first."));
export const keys = {
  a: onFact(({ key }) => decide("facts", { action: "accept", key }, nextOpen)),
  r: onFact(({ key }) => decide("facts", { action: "reject", key }, nextOpen)),
  c: onFact(askCode),
  i: onFact(askIcd10cm),
  s: onFact(askStatus),
  v: onFact(askValue),
  u: () => decide("facts", { action: "undo" }, firstChanged),
  ...Object.fromEntries([0, 1, 2, 3].map((n) => [n + 1, onFact((fact) => pick(fact, n))])),
};

export function card(fact, isChosen) {
  const system = Object.entries(SYSTEMS).find(([name]) => fact.system?.includes(name))?.[1];
  const about = [
    fact.resource_type,
    el("strong", {}, fact.status),
    fact.code && el("span", {}, `${system ?? fact.system} `, el("span", { class: "code" }, fact.code)),
    fact.state !== "added" && `confidence ${fact.confidence.toFixed(2)}`,
  ].filter(Boolean);
  return [
    el("div", { class: "line" },
      el("span", { class: "what" }, fact.display ?? `“${fact.text}” has no code`),
      badge(fact.state, STATES)),
    el("p", { class: "quiet about" }, about.map((part, n) => [n ? " · " : "", el("span", {}, part)])),
    fact.icd10cm && el("p", { class: "quiet about" }, "ICD-10-CM ", el("span", { class: "code" }, fact.icd10cm), ` ${fact.icd10cm_title}`),
    fact.detail && fact.detail !== fact.status && el("p", { class: "detail" }, fact.detail),
    fact.reasons.map((reason) => el("p", { class: "reason" }, `Why: ${reason}`)),
    isChosen && [
      el("p", {}, `The note: “${fact.quote}”`),
      signature(fact.by),
      el("div", { class: "actions" },
        action("Accept", "a"), action("Reject", "r"), action("Code", "c"),
        takesIcd10cm(fact) && action("ICD-10-CM", "i"),
        fact.statuses.length > 1 && action(statusName(fact.resource_type), "s"),
        fact.value_name && action(fact.value_name, "v")),
      fact.alternatives.length > 0 && el("div", { class: "options" }, fact.alternatives.map((other, n) =>
        action([el("span", { class: "code" }, other.code), ` ${other.display}`], String(n + 1)))),
    ],
  ];
}
