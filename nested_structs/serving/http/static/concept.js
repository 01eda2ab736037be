// The field for a mention's concept: the server's vocabulary is searched as the user types.

import { ask } from "./api.js";
import { create } from "./dom.js";
import { server } from "./server.js";

const IDENTIFIER = /^[^\s:]+:\S+$/;
const PAUSE_MILLISECONDS = 150;
const NONE = { identifier: null, concept: null };

/** Returns the field's element as `part`, `read` for its choice, and `suggest` to search anew. */
export function createConceptField(mention, signal) {
  const { identifier, concept } = mention ?? {};
  const isText = (value) => typeof value === "string" && value !== "";
  const own = isText(identifier) ? { identifier, concept: isText(concept) ? concept : null } : NONE;
  const placeholder = server.hasVocabulary ? "Search by name, or type an identifier" : "PREFIX:123";
  const input = create("input", { type: "search", placeholder, spellcheck: false });
  const list = create("div", { role: "radiogroup", ariaLabel: "Concepts" });
  let chosen = own;
  let isChosenByUser = false;
  let context = { words: "", type: "" };
  let found = [];
  let pause;

  function drawOption(option) {
    const checked = option.identifier === chosen.identifier;
    const radio = create("input", { type: "radio", name: "concept", checked });
    radio.onchange = () => ([chosen, isChosenByUser] = [option, true]);
    const name = option === NONE ? "No concept" : option.concept;
    const words = create("span", {}, name, " ", create("small", {}, option.identifier));
    return create("label", { className: "option" }, radio, words);
  }

  function drawOptions() {
    const options = new Map([own, ...found, chosen, NONE].map((o) => [o.identifier, o]));
    options.delete(null);
    const hadFocus = list.contains(document.activeElement);
    list.replaceChildren(...(options.size ? [...options.values(), NONE] : []).map(drawOption));
    if (hadFocus) list.querySelector(":checked").focus();
  }

  async function search(query) {
    const words = query.typed || query.words;
    const keys = { words, type: query.type };
    // Without the server there is nothing to suggest, and a typed identifier still serves.
    const answer = await ask("concepts", [], keys, signal).catch(() => ({ concepts: [] }));
    if (query !== context) return;
    found = answer.concepts;
    const isOpen = !isChosenByUser && !query.typed && query.type !== mention?.type;
    const wanted = isOpen ? answer.linked : chosen.identifier;
    chosen = found.find((option) => option.identifier === wanted) ?? chosen;
    drawOptions();
  }

  function suggest(words, type) {
    // The concept of a gene is none for a disease.
    if (!isChosenByUser) chosen = type === mention?.type ? own : NONE;
    context = { words, type, typed: input.value.trim() };
    drawOptions();
    clearTimeout(pause);
    if (server.hasVocabulary) pause = setTimeout(search, PAUSE_MILLISECONDS, context);
  }

  input.oninput = () => {
    const typed = input.value.trim();
    isChosenByUser = IDENTIFIER.test(typed);
    if (isChosenByUser) chosen = { identifier: typed, concept: null };
    suggest(context.words, context.type);
  };
  input.onkeydown = (event) => {
    if (event.key !== "Enter" || !input.value.trim() || isChosenByUser) return;
    event.preventDefault(); // A name is a search, and no choice yet.
    list.querySelector(":checked")?.focus();
  };
  const label = create("span", {}, "Concept");
  const part = create("div", {}, create("label", { className: "field" }, label, input), list);
  return { part, suggest, read: () => chosen };
}
