// The form that adds a mention, or changes its words, type and concept, or removes it.

import { createConceptField } from "./concept.js";
import { create, shorten } from "./dom.js";
import { highlight } from "./drawing.js";
import { listMentions, parse } from "./records.js";

const LETTER = /[\p{L}\p{N}\p{M}]/u;
const MOST_OCCURRENCES = 200;
let lastType = null;

const getPieces = (mention) => mention.char_pieces ?? [[mention.start_char, mention.end_char]];

/** Drops the spaces at a selection's edges, and completes a word that it cuts through. */
function snap([start, end], letters, offsets) {
  const tokens = offsets.filter(([first, last]) => first < end && last > start);
  if (!tokens.length) return null;
  const [[first], [, last]] = [tokens[0], tokens.at(-1)];
  [start, end] = [Math.max(start, first), Math.min(end, last)];
  const isWithinWord = (edge) => LETTER.test(letters[edge - 1]) && LETTER.test(letters[edge]);
  while (start > first && isWithinWord(start)) start -= 1;
  while (end < last && isWithinWord(end)) end += 1;
  return [start, end];
}

/** Returns the places of some words in the text, those that are whole tokens first. */
function findWords(words, letters, offsets) {
  const wanted = [...words.trim()];
  const matches = (letter, at) =>
    letter === letters[at] || (letter === " " && /\s/.test(letters[at]));
  const found = letters
    .map((_, start) => [start, start + wanted.length])
    .filter(
      ([start]) => wanted.length && wanted.every((letter, at) => matches(letter, start + at)),
    );
  const [starts, ends] = [0, 1].map((side) => new Set(offsets.map((token) => token[side])));
  const isWhole = ([start, end]) => starts.has(start) && ends.has(end);
  return [...found.filter(isWhole), ...found.filter((place) => !isWhole(place))];
}

const createField = (label, control) =>
  create("label", { className: "field" }, create("span", {}, label), control);

/** The mention's words: typed, or moved a token at a time. `state.pieces` follows them. */
function createWordsField(state, letters, offsets, onChange) {
  const quote = (start, end) => letters.slice(Math.max(start, 0), end).join("").replace(/\s/g, " ");
  const input = create("input", { required: true, dir: "auto", spellcheck: false });
  const select = create("select");
  const which = Object.assign(createField("Which of them", select), { hidden: true });
  let places = [];

  function choose(pieces) {
    state.pieces = pieces;
    input.setCustomValidity(pieces.length ? "" : "These words are not in the record.");
    highlight(pieces);
    onChange();
  }
  function showPieces(pieces) {
    input.value = pieces.map((piece) => quote(...piece)).join(" … ");
    which.hidden = true;
    choose(pieces);
  }
  input.oninput = () => {
    places = findWords(input.value, letters, offsets).slice(0, MOST_OCCURRENCES);
    const [from, to] = state.anchor ?? [0, 0];
    const near = Math.max(
      places.findIndex(([start, end]) => start < to && end > from),
      0,
    );
    const describe = ([a, b]) => `${quote(a - 20, a)}[${quote(a, b)}]${quote(b, b + 20)}`;
    select.replaceChildren(...places.map((place) => new Option(describe(place))));
    select.selectedIndex = near;
    which.hidden = places.length < 2;
    choose(places.slice(near, near + 1));
  };
  select.onchange = () => choose([places[select.selectedIndex]]);

  function move(side, isLeftwards) {
    const pieces = structuredClone(state.pieces);
    const piece = pieces.at(-side);
    const edges = offsets.map((token) => token[side]);
    const edge = isLeftwards
      ? edges.findLast((other) => other < piece?.[side])
      : edges.find((other) => other > piece?.[side]);
    if (edge === undefined) return;
    piece[side] = edge;
    if (piece[0] < piece[1]) showPieces(pieces);
  }
  const createEdge = (name, side) => [
    create("span", { className: "hint" }, name),
    ...[true, false].map((isLeftwards) => {
      const ariaLabel = `${name} one word ${isLeftwards ? "earlier" : "later"}`;
      const onclick = () => move(side, isLeftwards);
      return create("button", { type: "button", ariaLabel, onclick }, isLeftwards ? "←" : "→");
    }),
  ];
  showPieces(state.pieces);
  const edges = create("div", { className: "row" }, createEdge("Start", 0), createEdge("End", 1));
  return { input, parts: [createField("Words", input), which, edges] };
}

function createTypeField(state, types, onChange) {
  const other = create("input", {
    placeholder: "Another type",
    ariaLabel: "Another type",
    size: 11,
  });
  const radios = types.map((type) =>
    create("input", { type: "radio", name: "type", value: type, checked: type === state.type }),
  );
  const chips = radios.map((radio) =>
    create("label", { className: "option chip" }, radio, create("bdi", {}, radio.value)),
  );
  const row = create("div", { className: "row" }, chips, other);
  const check = () => other.setCustomValidity(state.type ? "" : "Choose a type, or name another.");
  row.oninput = ({ target }) => {
    state.type = target.value.trim();
    if (target === other) for (const radio of radios) radio.checked = false;
    else other.value = "";
    check();
    onChange();
  };
  check();
  const first = radios.find((radio) => radio.checked) ?? radios[0] ?? other;
  return { first, part: create("fieldset", {}, create("legend", {}, "Type"), row) };
}

/** Returns the correction that puts the mention `now` in the place of `old`. Either may be null. */
function makeCorrection(old, now, letters, everywhere) {
  const edges = [old, now].flatMap((mention) => mention?.pieces.flat() ?? []);
  const at = Math.min(...edges);
  const words = letters.slice(at, Math.max(...edges)).join("");
  const shift = (mention) =>
    mention && { ...mention, pieces: mention.pieces.map(([a, b]) => [a - at, b - at]) };
  const quoted = (now ?? old).pieces.map((piece) => letters.slice(...piece).join("")).join(" … ");
  const label = now
    ? `marking “${shorten(quoted)}” as ${now.type}`
    : `removing “${shorten(quoted)}”`;
  const edit = { kind: "mention", words, old: shift(old), new: shift(now), everywhere };
  return { edit, at, label };
}

function describeOrigin({ score, source }) {
  if (source === "person") return "You gave this mention.";
  return score === undefined ? "" : `Its score is ${score.toFixed(2)}. Saving it confirms it.`;
}

/** Fills the panel for the mention `key`, or for a new one, perhaps at the characters `range`. */
export function showMention({ key, range }, { row, offsets, types, correct, show, goTo, signal }) {
  const record = parse(row);
  const [letters, mentions] = [[...record.text], listMentions(record)];
  const selected = range && snap(range, letters, offsets);
  const same = mentions.findIndex((mention) => `${getPieces(mention)}` === `${selected}`);
  if (same >= 0) return goTo(`mention:${same}`);

  const mention = key ? mentions[key.split(":")[1]] : null;
  const pieces = mention ? getPieces(mention) : [selected].filter(Boolean);
  const old = mention && { pieces, type: mention.type };
  const offered = [...new Set([...types, ...mentions.map(({ type }) => type)])];
  const type = mention?.type ?? (offered.includes(lastType) ? lastType : "");
  const state = { pieces, type, anchor: pieces[0] };
  const concept = createConceptField(mention, signal);
  const quote = () => state.pieces.map((piece) => letters.slice(...piece).join("")).join(" ");
  const suggest = () => concept.suggest(quote(), state.type);
  const words = createWordsField(state, letters, offsets, suggest);
  const typeField = createTypeField(state, offered, suggest);

  const remove = (everywhere) => () => correct(makeCorrection(old, null, letters, everywhere));
  const verb = mention ? "Save" : "Add";
  const removal = { type: "button", className: "danger" };
  const form = create(
    "form",
    { autocomplete: "off" },
    mention && create("p", { className: "hint" }, describeOrigin(mention)),
    words.parts,
    typeField.part,
    concept.part,
    create(
      "div",
      { className: "actions" },
      create("button", { className: "primary" }, verb),
      create("button", { value: "everywhere" }, `${verb} everywhere`),
      mention && create("button", { ...removal, onclick: remove(false) }, "Remove"),
      mention && create("button", { ...removal, onclick: remove(true) }, "Remove everywhere"),
    ),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    lastType = state.type;
    const now = { pieces: state.pieces, type: state.type, ...concept.read() };
    correct(makeCorrection(old, now, letters, event.submitter?.value === "everywhere"));
  };
  const first = pieces.length ? typeField.first : words.input;
  return show(mention ? shorten(mention.text) : "New mention", [form], first);
}
