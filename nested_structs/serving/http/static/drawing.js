// The server's drawing of a record: showing it, and finding spans and characters in it.

import { ask } from "./api.js";
import { create, element } from "./dom.js";
import { parse } from "./records.js";

const box = element("drawing");
const all = (selector) => [...box.querySelectorAll(selector)];
const SPANS = ":is(.ns-begins, .ns-label):not(.ns-off)";
const WORDS = ":is(.ns-cut, .ns-word[data-lemma])[data-span]";
// Whether the table and the legend are open, which holds from one record to the next.
const folds = new Map();
let latest = new AbortController();

/** Returns the types to which the drawing is filtered; none if it shows all. */
export const readFilter = () => all(".ns-type :checked").map((input) => input.dataset.type);

/** Draws a row, and returns the server's answer. Without one, it shows the bare text and throws. */
export async function draw(row, types) {
  latest.abort();
  const { signal } = (latest = new AbortController());
  box.ariaBusy = "true";
  let answer;
  try {
    answer = await ask("render", [row], { types }, signal);
  } catch (error) {
    if (signal.aborted) throw error;
    const record = parse(row);
    box.replaceChildren(create("p", { dir: "auto" }, record.text ?? record.tokens.join(" ")));
    box.ariaBusy = "false";
    throw error;
  }
  for (const details of all("details")) folds.set(details.className, details.open);
  const hadFocus = box.contains(document.activeElement);
  box.innerHTML = answer.html; // The viewer has escaped all that is the user's.
  for (const details of all("details")) details.open = folds.get(details.className) ?? details.open;
  box.querySelector(".ns-controls").dispatchEvent(new Event("change", { bubbles: true }));
  for (const tree of all(".ns-compound").filter((tree) => tree.scrollWidth > tree.clientWidth)) {
    Object.assign(tree, { tabIndex: 0, role: "group", ariaLabel: "A wide tree" });
  }
  if (hadFocus) box.focus({ preventScroll: true });
  box.ariaBusy = "false";
  return answer;
}

export function clear() {
  latest.abort();
  box.replaceChildren();
}

/** A checked record has no doubts. */
export function showChecked(isChecked) {
  box.querySelector(".ns-record")?.classList.toggle("ns-checked", isChecked);
}

/** Returns each answer that the filter shows, in reading order, as its `key` and `isDoubt`. */
export function listAnswers() {
  const shown = all(readFilter().length ? SPANS : `${SPANS}, ${WORDS}`);
  const marks = new Map(shown.map((mark) => [mark.dataset.span, mark]));
  return [...marks].map(([key, mark]) => ({ key, isDoubt: mark.matches(".ns-doubt") }));
}

/** Marks the answer that the panel is about, if any, and brings it into view. */
export function markCurrent(key) {
  for (const mark of all(".current")) mark.classList.remove("current");
  const [kind, number] = key?.split(":") ?? [];
  const selector = kind === "tree" ? `[data-span^="bracket:${number}:"]` : `[data-span="${key}"]`;
  const marks = all(`:is(.ns-printed, .ns-text) ${selector}`);
  for (const mark of marks) mark.classList.add("current");
  marks[0]?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** Focuses the table's button for an answer if that is in sight, or else the drawing. */
export function focusAnswer(key, isInTable) {
  const button = isInTable && box.querySelector(`details[open] button[data-span="${key}"]`);
  (button || box).focus({ preventScroll: !button });
}

/** Returns the selected characters of the text, as `[start, end]` in code points, if any are. */
export function readSelection() {
  const text = box.querySelector(".ns-text");
  const selection = getSelection();
  if (!text || selection.isCollapsed || !selection.getRangeAt(0).intersectsNode(text)) return null;
  const { startContainer, startOffset, endContainer, endOffset } = selection.getRangeAt(0);
  const countBefore = (node, offset, otherwise) => {
    if (!text.contains(node)) return otherwise;
    const before = new Range();
    before.setStart(text, 0);
    before.setEnd(node, offset);
    return [...before.toString()].length;
  };
  const size = [...text.textContent].length;
  return [countBefore(startContainer, startOffset, 0), countBefore(endContainer, endOffset, size)];
}

function locate(text, character) {
  const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const letters = [...walker.currentNode.data];
    if (character <= letters.length) {
      return [walker.currentNode, letters.slice(0, character).join("").length];
    }
    character -= letters.length;
  }
  return [text, text.childNodes.length];
}

/** Highlights pieces of the text, each `[start, end]` in code points. */
export function highlight(pieces) {
  const text = box.querySelector(".ns-text");
  const ranges = (text ? pieces : []).map(([start, end]) => {
    const range = new Range();
    range.setStart(...locate(text, start));
    range.setEnd(...locate(text, end));
    return range;
  });
  CSS.highlights?.set("chosen", new Highlight(...ranges));
}
