// The panel for Sanskrit. The server lists what a cut, a tree, a tag or an analysis could be, each
// with the edit that makes it so: serving/correcting/choices.py describes that list.

import { ask } from "./api.js";
import { create, element, guard } from "./dom.js";

const sanskrit = (tag, text) => text && create(tag, { lang: "sa" }, text);

function drawLinks(links, className, ariaLabel, goTo) {
  const buttons = links.map(({ label, key, is_current }) => {
    const properties = { ariaCurrent: String(is_current), onclick: guard(() => goTo(key)) };
    return create("button", properties, className === "tabs" ? label : sanskrit("span", label));
  });
  return links.length > 1 && create("div", { className, ariaLabel, role: "group" }, buttons);
}

function drawChoice(choice, choose) {
  const { tag, words, tree, paraphrase, note, score } = choice;
  const heading = tree
    ? // The viewer has escaped all that is the user's.
      create("span", { className: "nested-structs", innerHTML: tree, ariaHidden: "true" })
    : create("span", {}, tag && create("b", {}, tag), " ", sanskrit("span", words));
  return create(
    "button",
    { className: "choice", ariaCurrent: String(choice.is_current), onclick: () => choose(choice) },
    heading,
    tree && create("span", { className: "ns-unseen" }, words),
    sanskrit("span", paraphrase),
    note && create("small", {}, note),
    score !== null && create("small", { className: "score" }, score.toFixed(2)),
  );
}

function drawField({ name, label, value, options }) {
  const control = options.length
    ? create(
        "select",
        {},
        options.map(([option, words]) => new Option(words, option)),
      )
    : create("input", { lang: "sa", required: true, spellcheck: false, autocapitalize: "off" });
  Object.assign(control, { name, value });
  return create("label", { className: "field" }, create("span", {}, label), control);
}

function drawForm({ fields, button, edit, label }, choose) {
  const onsubmit = (event) => {
    event.preventDefault();
    choose({ label, edit: { ...edit, fields: Object.fromEntries(new FormData(event.target)) } });
  };
  const properties = { className: "row", autocomplete: "off", onsubmit };
  return create("form", properties, fields.map(drawField), create("button", {}, button));
}

function drawSection({ title, hint, choices, form, is_folded }, choose) {
  return create(
    is_folded ? "details" : "div",
    {},
    create(is_folded ? "summary" : "h3", {}, title),
    choices.map((choice) => drawChoice(choice, choose)),
    form && drawForm(form, choose),
    hint && create("p", { className: "hint" }, hint),
  );
}

/** Fills the panel for the answer `key`. */
export async function showChoices({ key }, { row, correct, show, goTo, signal }) {
  const { title, tabs, siblings, sections } = await ask("choices", [row], { key }, signal);
  const choose = ({ edit, label }) =>
    element("editor").ariaBusy === "true" || correct({ edit, label });
  const body = create(
    "div",
    {},
    sections.map((section) => drawSection(section, choose)),
  );
  const links = [
    drawLinks(tabs, "tabs", "What to correct", goTo),
    drawLinks(siblings, "row", "Which part", goTo),
  ];
  show(title, [...links.filter(Boolean), body], body.querySelector(".choice[aria-current=true]"));
}
