// The first view: paste a text, open a file or an example, or return to earlier work.

import { compress, readJson, send } from "./api.js";
import { complain, count, create, element, formatNumber, guard, shorten } from "./dom.js";
import { isSanskrit, server } from "./server.js";
import * as store from "./store.js";

let opening = null;

/** Has the server read a blob, stores its records as a new text, and goes there. */
async function open(blob, name, query, facts = {}) {
  opening?.abort();
  const { signal } = (opening = new AbortController());
  complain("");
  element("opening").hidden = false;
  try {
    const response = await send("open", await compress(blob), { query, signal });
    const { rows, problems } = await readJson(response);
    const { model, task } = server;
    const text = { name, model, task, problems, changed: Date.now(), ...facts };
    location.hash = `text=${await store.createText(text, rows)}`;
  } finally {
    if (opening.signal === signal) element("opening").hidden = true;
  }
}

async function openPasted(event) {
  event.preventDefault();
  const text = element("text").value;
  if (!text.trim()) throw new Error("Paste a text first, or try an example.");
  const name = shorten(text.trim().split("\n")[0], 50);
  await open(new Blob([text]), name, { script: element("script").value });
}

async function openFile(file) {
  if (file.size > server.maxFileBytes) {
    const limit = formatNumber(server.maxFileBytes);
    throw new Error(`This file is too large: the server takes ${limit} bytes. Divide it.`);
  }
  await open(file, file.name, { name: file.name, script: element("script").value });
}

/** An example is a text of its own, so it replaces nothing, and keeps its corrections. */
async function openExample({ value: example, textContent: name }) {
  const texts = await store.listTexts();
  const earlier = texts.find((text) => text.example === example && text.model === server.model);
  if (earlier) location.hash = `text=${earlier.id}`;
  else await open(new Blob([example]), name, {}, { example });
}

/** Whether this server's model does the kind of work that a text holds. */
export const suitsServer = (text) => (text.task !== "entities") === isSanskrit;

function drawEntry(text) {
  const remove = async () => {
    if (!confirm(`Delete “${text.name}” and its corrections? This cannot be undone.`)) return;
    await store.deleteText(text.id);
    await showLibrary();
    element("home").querySelector("h1").focus();
  };
  const facts = [
    `${formatNumber(text.checked)} of ${count(text.size, "record")} checked`,
    new Date(text.changed).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }),
    suitsServer(text) ? text.model : `serve ${text.model} to open it`,
  ];
  const name = create("bdi", {}, text.name);
  const button = { className: "link", ariaLabel: `Delete ${text.name}`, onclick: guard(remove) };
  return create(
    "li",
    {},
    suitsServer(text) ? create("a", { href: `#text=${text.id}` }, name) : name,
    create("span", { className: "hint" }, facts.join(" · ")),
    create("button", button, "Delete"),
  );
}

export async function showLibrary() {
  const texts = (await store.listTexts()).sort((one, other) => other.changed - one.changed);
  element("texts").replaceChildren(...texts.map(drawEntry));
  element("library").hidden = !texts.length;
}

export function startHome() {
  element("paste").onsubmit = guard(openPasted);
  element("text").onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) element("paste").requestSubmit();
  };
  element("choose").onclick = () => element("file").click();
  element("file").onchange = guard(async ({ target }) => {
    const [file] = target.files;
    target.value = "";
    if (file) await openFile(file);
  });
  element("cancel").onclick = () => opening.abort();
  for (const button of element("examples").querySelectorAll("button")) {
    button.onclick = guard(() => openExample(button));
  }
  // Left to itself, the browser would leave the page to show a dropped file.
  element("home").ondragover = (event) => event.preventDefault();
  element("home").ondrop = guard(async (event) => {
    const [file] = event.dataTransfer.files;
    if (!file) return;
    event.preventDefault();
    await openFile(file);
  });
}
