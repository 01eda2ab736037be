// The second view: one record of a text at a time, with its buttons and keys.

import { complain, count, element, guard, say } from "./dom.js";
import * as drawing from "./drawing.js";
import * as panel from "./panel.js";
import { showProgress, showProblems, showRecord } from "./progress.js";
import { isSanskrit, server } from "./server.js";

const RETRY_MILLISECONDS = 2000;

let work = null;
let types = [];
// The row in the drawing, with the server's answer for it; and the promise of the next drawing.
let drawn = null;
let drawingDone = Promise.resolve();
// The promises of the last correction, and of showing its outcome.
let saving, reporting;
let lastSelection = null;
let retry;

const currentRow = () => work.rows[work.position];

/** Shows a text at a record, or with `null` none. */
export function showWork(next, position) {
  if (next !== work) {
    [work, drawn, types] = [next, null, []];
    panel.close();
    drawing.clear();
    element("downloads").close();
    if (!work) return;
    work.addEventListener("change", refresh);
    work.addEventListener("corrected", ({ detail }) => (reporting = guard(report)(detail)));
    showProblems(work.text);
  }
  if (!work) return;
  goTo(position);
  work.startAnalysis();
  guard(() => work.sendPending())();
}

/** Goes to a record. Back leaves the text, and does not retrace its records. */
function goTo(position) {
  work.position = Math.min(Math.max(Math.trunc(position) || 0, 0), work.rows.length - 1);
  history.replaceState(null, "", `#text=${work.id}&record=${work.position + 1}`);
  const { position: reached } = work;
  if (work.text.position !== reached) guard(() => work.update((t) => (t.position = reached)))();
  refresh();
  return drawingDone;
}

function refresh() {
  const row = currentRow();
  showProgress(work);
  if (row.line === drawn?.row.line && row.index === drawn.row.index) {
    drawn.row = row;
    return showDrawn();
  }
  if (row.index !== drawn?.row.index) {
    panel.resetCursor();
    if (element("reader").querySelector(".sheet").getBoundingClientRect().top < 0) scrollTo(0, 0);
  }
  // A Sanskrit panel stays during its own correction, and is then filled anew.
  if (element("editor").ariaBusy !== "true" || row.index !== drawn?.row.index) panel.close();
  lastSelection = null;
  drawingDone = redraw((drawn = { row, answer: null }));
}

async function redraw(wanted) {
  clearTimeout(retry);
  try {
    wanted.answer = await drawing.draw(wanted.row, types);
  } catch (error) {
    if (wanted !== drawn) return;
    complain(error.message);
    if (error.isTemporary) retry = setTimeout(() => tryAgain(wanted, error), RETRY_MILLISECONDS);
  }
  if (wanted === drawn) showDrawn();
}

async function tryAgain(wanted, error) {
  if (wanted !== drawn) return;
  await (drawingDone = redraw(wanted));
  if (wanted.answer && element("error").textContent === error.message) complain("");
}

function showDrawn() {
  drawing.showChecked(drawn.row.checked);
  showRecord(work, drawn.answer?.notices ?? [], types);
}

async function openPanel(target) {
  await drawingDone;
  const { row, answer } = drawn;
  if (!answer) return;
  if (row.waiting || row.error) return say("This record is not analysed.");
  complain("");
  const { index, line } = row;
  const correct = guard(async (correction) => {
    if (isSanskrit) element("editor").ariaBusy = "true";
    else panel.close();
    const type = correction.edit.new?.type;
    if (type && types.length && !types.includes(type)) types.push(type); // Or it would be hidden.
    saving = work.correct({ ...correction, index, basis: isSanskrit ? line : undefined });
    if (type && !offered.includes(type)) await work.update((text) => text.types.push(type));
    await saving;
  });
  const offered = [...server.types, ...work.text.types];
  await panel.open(target, { row, offsets: answer.offsets, types: offered, correct });
}

async function report({ correction, changes, places, key, error }) {
  if (error) {
    element("editor").ariaBusy = "false";
    throw error;
  }
  const { edit, label, index } = correction;
  if (edit.kind === "reset") {
    const kept = work.rows.length - changes.length;
    const others = kept ? ` ${count(kept, "record")} with your work stayed as before.` : "";
    return say(`Analysing ${count(changes.length, "record")} again.${others}`);
  }
  const where = ` at ${count(places, "place")} in ${count(changes.length, "record")}`;
  say(`Done: ${label}${edit.everywhere ? where : ""}.`);
  await drawingDone;
  if (index !== work.position) return;
  panel.follow(key);
  if (isSanskrit && panel.isOpen()) await openPanel({ key });
}

/** Finds the next row after the current one that passes a test, going round at the end. */
function findRow(test) {
  const { rows, position } = work;
  return [...rows.slice(position + 1), ...rows.slice(0, position + 1)].find(test);
}

/** Waits until the last correction is drawn, so that a quick key goes on from there. */
async function settle() {
  await saving?.catch(() => {});
  await reporting;
  await drawingDone;
}

async function goToDoubt() {
  await settle();
  const hasDoubts = ({ checked, doubts }) =>
    !checked && doubts.some((type) => !types.length || types.includes(type));
  let key = !currentRow().checked && panel.findNext({ isDoubt: true });
  if (!key) {
    const row = findRow(hasDoubts);
    if (!row) return say(work.isAnalysing ? "No doubt so far." : "No doubt is left.");
    await turnTo(row.index);
    panel.resetCursor();
    key = panel.findNext({ isDoubt: true });
  }
  if (key) await openPanel({ key, isFromTable: false });
}

async function goToAnswer(isBackwards) {
  await settle();
  const key = panel.findNext({ isBackwards });
  if (key) await openPanel({ key, isFromTable: false });
  else say(`There is no ${isBackwards ? "earlier" : "further"} answer in this record.`);
}

async function turnTo(position) {
  const before = work.position;
  await goTo(position);
  if (work.position !== before) say(`Record ${work.position + 1} of ${work.rows.length}.`);
}

function goToUnchecked() {
  const row = findRow(({ checked, error }) => !checked && !error);
  return row ? turnTo(row.index) : say("Every record is checked.");
}

async function toggleChecked() {
  const { index, waiting, error } = currentRow();
  if (waiting || error) {
    element("checked").checked = false;
    return say("This record is not analysed.");
  }
  await settle();
  say(`Record ${index + 1} is ${(await work.toggleChecked(index)) ? "" : "not "}checked.`);
}

async function travel(isUndo) {
  await settle();
  const step = await work.travel(isUndo);
  if (!step) return say(`There is nothing to ${isUndo ? "undo" : "redo"}.`);
  complain("");
  panel.close();
  say(`${isUndo ? "Undid" : "Redid"} ${step.label}.`);
  await goTo(step.index);
  work.startAnalysis();
}

function analyseAgain(script) {
  const label = script ? `reading it as ${server.scripts[script]}` : "analysing it again";
  return work.correct({ edit: { kind: "reset", script }, label, index: work.position });
}

async function addMention() {
  // On a phone, a tap on the button has ended the selection by now.
  const range = drawing.readSelection() ?? lastSelection;
  lastSelection = null;
  await settle();
  return openPanel({ range, isFromTable: false });
}

function openClicked({ target }) {
  const range = !isSanskrit && !target.closest("details, .ns-controls") && drawing.readSelection();
  if (range) return addMention();
  const mark = target.closest("[data-span]:not(.ns-off)");
  if (!mark || (!getSelection().isCollapsed && !mark.matches("button"))) return undefined;
  return openPanel({ key: mark.dataset.span, isFromTable: mark.matches("button") });
}

const KEYS = {
  n: goToDoubt,
  m: () => goToAnswer(false),
  M: () => goToAnswer(true),
  a: () => isSanskrit || addMention(),
  c: toggleChecked,
  j: () => turnTo(work.position + 1),
  k: () => turnTo(work.position - 1),
  u: goToUnchecked,
};

function findAction(event) {
  if (!work || element("downloads").open || event.altKey) return undefined;
  if (event.key === "Escape") return () => (complain(""), panel.close());
  if (event.target.matches("select, input:not([type=radio], [type=checkbox])")) return undefined;
  if (!event.ctrlKey && !event.metaKey) return KEYS[event.key];
  const key = event.key.toLowerCase();
  return "zy".includes(key) ? () => travel(key === "z" && !event.shiftKey) : undefined;
}

export function startReader() {
  const buttons = {
    previous: KEYS.k,
    next: KEYS.j,
    doubt: goToDoubt,
    unchecked: goToUnchecked,
    add: addMention,
    checked: toggleChecked,
    undo: () => travel(true),
    redo: () => travel(false),
    stop: () => (work.isAnalysing ? work.stopAnalysis() : work.startAnalysis()),
    again: () => analyseAgain(null),
    close: panel.close,
    drawing: openClicked,
  };
  for (const [id, action] of Object.entries(buttons)) element(id).onclick = guard(action);
  element("position").onchange = guard(({ target }) => turnTo(target.value - 1));
  element("read-as").onchange = guard(({ target }) => analyseAgain(target.value));
  // After the viewer's own listener, which is the document's.
  addEventListener("change", ({ target }) => {
    if (!target.closest(".ns-type")) return;
    types = drawing.readFilter();
    showDrawn();
  });
  element("drawing").onpointerdown = () => (lastSelection = null);
  document.addEventListener("selectionchange", () => {
    if (work && !isSanskrit) lastSelection = drawing.readSelection() ?? lastSelection;
  });
  addEventListener("keydown", (event) => {
    const action = findAction(event);
    if (!action) return;
    event.preventDefault();
    guard(action)();
  });
}
