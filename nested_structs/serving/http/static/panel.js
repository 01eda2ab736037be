// The panel beside the record: which answer it is about, and where the focus goes.

import { showChoices } from "./choices.js";
import { element } from "./dom.js";
import { focusAnswer, highlight, listAnswers, markCurrent } from "./drawing.js";
import { showMention } from "./mention.js";
import { isSanskrit } from "./server.js";

let key = null;
let isFromTable = false;
let loading = new AbortController();
// The place among `listAnswers` of the last answer that was opened, from which the keys go on.
let cursor = -1;

export const isOpen = () => !element("panel").hidden;

/** Shows what can be done to the answer `target.key`, or to the characters `target.range`.
 *
 * `context` has the `row`, its tokens' `offsets`, the `types` to offer, and the function `correct`.
 */
export async function open(target, context) {
  loading.abort();
  const { signal } = (loading = new AbortController());
  key = target.key ?? null;
  isFromTable = target.isFromTable ?? isFromTable;
  const show = (title, content, first) => {
    element("panel-title").textContent = title;
    element("panel-title").lang = isSanskrit ? "sa" : "en";
    element("editor").replaceChildren(...content);
    element("editor").ariaBusy = "false";
    element("panel").hidden = false;
    element("panel").scrollTop = 0;
    markCurrent(key);
    (first ?? element("panel-title")).focus();
  };
  moveCursor(key);
  element("editor").ariaBusy = "true";
  const goTo = (other) => open({ key: other }, context);
  try {
    await (isSanskrit ? showChoices : showMention)(target, { ...context, show, goTo, signal });
  } catch (error) {
    if (!signal.aborted) close();
    throw error;
  }
}

export function close() {
  loading.abort();
  const hadFocus = element("panel").contains(document.activeElement);
  element("panel").hidden = true;
  element("editor").replaceChildren();
  markCurrent(null);
  highlight([]);
  if (hadFocus) focusAnswer(key, isFromTable);
}

/** After a correction: the answer is now `changed`, or it has been removed. */
export function follow(changed) {
  if (changed) moveCursor(changed);
  else cursor = Math.ceil(cursor) - 0.5;
  if (!isOpen() && isFromTable) focusAnswer(changed, true);
}

function moveCursor(to) {
  const wanted = to?.replace(/^tree:(\d+)/, "bracket:$1:0");
  const place = listAnswers().findIndex((answer) => answer.key === wanted);
  if (place >= 0) cursor = place;
}

export function resetCursor() {
  cursor = -1;
}

/** Returns the key of the next answer, or the previous one, or the next doubt; if there is one. */
export function findNext({ isBackwards = false, isDoubt = false }) {
  const answers = listAnswers().filter(
    (answer, place) =>
      (isBackwards ? place < cursor : place > cursor) && (answer.isDoubt || !isDoubt),
  );
  return answers.at(isBackwards ? -1 : 0)?.key;
}
