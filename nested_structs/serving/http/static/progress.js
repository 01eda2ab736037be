// What the second view says of the text and of the record in view.

import { announce, count, create, element, formatNumber, setEnabled } from "./dom.js";
import { listBrackets, listMentions, parse } from "./records.js";
import { isSanskrit, server } from "./server.js";

const MOST_PROBLEMS = 100;

const toItems = (messages) => messages.map((message) => create("li", {}, message));

/** Lists what the server could not read, and what it warned of. */
export function showProblems({ name, problems }) {
  element("name").textContent = name;
  const [summary, list] = element("problems").children;
  const more = problems.length > MOST_PROBLEMS ? `, of which these are the first` : "";
  summary.textContent = `Reading it gave ${count(problems.length, "warning")}${more}`;
  list.replaceChildren(...toItems(problems.slice(0, MOST_PROBLEMS)));
  Object.assign(element("problems"), { hidden: !problems.length, open: problems.length <= 3 });
}

/** Says how many of the text's records are checked, and how many are not analysed. */
export function describeRows({ rows, text }) {
  const waiting = rows.filter((row) => row.waiting).length;
  const failed = rows.filter((row) => row.error).length;
  return [
    `${formatNumber(text.checked)} of ${count(rows.length, "record")} checked`,
    failed && `${formatNumber(failed)} that the model cannot read`,
    text.pending.length && `${count(text.pending.length, "correction")} not yet made`,
    waiting && `${formatNumber(waiting)} not yet analysed`,
  ].filter(Boolean);
}

export function showProgress(work) {
  const { rows, text, position } = work;
  element("progress").textContent = describeRows(work).join(" · ");
  element("stop").hidden = !rows.some((row) => row.waiting);
  element("stop").textContent = work.isAnalysing ? "Stop" : "Go on";
  element("pager").hidden = element("unchecked").hidden = rows.length < 2;
  if (element("position").dataset.shown !== `${work.id} ${position}`) {
    element("position").dataset.shown = `${work.id} ${position}`; // Or it would undo the typing.
    Object.assign(element("position"), { value: position + 1, max: rows.length });
  }
  element("total").textContent = formatNumber(rows.length);
  element("checked").checked = rows[position].checked;
  setEnabled("previous", position > 0);
  setEnabled("next", position < rows.length - 1);
  setEnabled("undo", text.done > text.forgotten || text.pending.length > 0);
  setEnabled("redo", text.done < text.steps);
}

function summarise(row, record, types, isAnalysing) {
  if (row.waiting) return [isAnalysing ? "Analysing…" : "Not analysed"];
  if (row.error) return ["Not analysed"];
  const isShown = (type) => !types.length || types.includes(type);
  const spans = isSanskrit ? listBrackets(record) : listMentions(record);
  const shown = spans.filter(({ type }) => isShown(type)).length;
  const doubts = row.checked ? 0 : row.doubts.filter(isShown).length;
  let found = count(spans.length, isSanskrit ? "bracket" : "mention");
  if (types.length) found = `${formatNumber(shown)} of ${found} shown`;
  else if (isSanskrit && record.compounds) found = count(record.compounds.length, "compound");
  else if (isSanskrit) found = count(record.tokens.length, "word");
  return [found, doubts && count(doubts, "doubt")];
}

export function showRecord(work, notices, types) {
  const row = work.rows[work.position];
  const record = parse(row);
  const parts = [record.doc_id, ...summarise(row, record, types, work.isAnalysing)];
  announce("summary", parts.filter(Boolean).join(" · "));
  const messages = row.error ? [row.error] : notices;
  element("notices").replaceChildren(...toItems(messages));
  element("notices").hidden = !messages.length;
  if (isSanskrit) showScript(record.script ?? "");
}

function showScript(script) {
  const select = element("read-as");
  if (select.options.length && select.value === script) return;
  const names = [...new Set(["", ...server.romanScripts, script])];
  select.replaceChildren(
    ...names.map((name) => new Option(server.scripts[name] ?? "Detect it", name)),
  );
  select.value = script;
}
