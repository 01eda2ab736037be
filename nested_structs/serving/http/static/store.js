// The work, in the browser's IndexedDB, which all tabs share. Each change is one transaction.
//
// A text has a name, its count of checked rows, its corrections that await the server (`pending`),
// and its place in its history (`done` steps of `steps`). A row holds one record as a JSON `line`.
// A step holds some rows as they were before and after it.

const STORES = ["texts", "rows", "steps"];
const MOST_STEPS = 500;

/** A row is no longer what a change was made to, since another tab has changed it. */
export class Conflict extends Error {}

const resultOf = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

let database;

function openDatabase() {
  const request = indexedDB.open("nested_structs", 1);
  request.onupgradeneeded = () => {
    request.result.createObjectStore("texts", { keyPath: "id", autoIncrement: true });
    request.result.createObjectStore("rows", { keyPath: ["text", "index"] });
    request.result.createObjectStore("steps", { keyPath: ["text", "number"] });
  };
  return resultOf(request);
}

/** Runs `action` on the stores, and returns its result once all is written. */
async function transact(mode, action) {
  try {
    const transaction = (await (database ??= openDatabase())).transaction(STORES, mode);
    const finished = new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
    const stores = Object.fromEntries(STORES.map((name) => [name, transaction.objectStore(name)]));
    return (await Promise.all([action(stores), finished]))[0];
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
    throw new Error(
      `This browser cannot save your work (${error.name}). Download it, and then delete a text ` +
        "that you no longer need, or allow this site to store data.",
    );
  }
}

const within = (id, first = 0, last = Infinity) => IDBKeyRange.bound([id, first], [id, last]);

export const listTexts = () => transact("readonly", ({ texts }) => resultOf(texts.getAll()));

export const readText = (id) =>
  transact("readonly", async ({ texts, rows }) => ({
    text: await resultOf(texts.get(id)),
    rows: await resultOf(rows.getAll(within(id))),
  }));

/** Stores a new text, and returns its id. */
export const createText = (facts, given) =>
  transact("readwrite", async ({ texts, rows }) => {
    const checked = given.filter((row) => row.checked).length;
    const history = { revision: 0, done: 0, steps: 0, forgotten: 0, pending: [] };
    const text = { ...facts, ...history, size: given.length, checked, position: 0, types: [] };
    const id = await resultOf(texts.add(text));
    given.forEach((row, index) => rows.add({ ...row, text: id, index }));
    return id;
  });

export const deleteText = (id) =>
  transact("readwrite", ({ texts, rows, steps }) => {
    texts.delete(id);
    rows.delete(within(id));
    steps.delete(within(id));
  });

/** Lets `action` change a text and return its changes of rows. Returns what was written. */
const change = (id, action) =>
  transact("readwrite", async (stores) => {
    const text = await resultOf(stores.texts.get(id));
    if (!text) throw new Error("This text was deleted in another tab.");
    const changes = (await action(text, stores)) ?? [];
    for (const { before, after } of changes) {
      text.checked += Number(after.checked) - Number(before.checked);
      stores.rows.put(after);
    }
    text.revision += 1;
    stores.texts.put(text);
    return { text, rows: changes.map(({ after }) => after) };
  });

async function keepCurrent(changes, rows) {
  const stored = await Promise.all(
    changes.map(({ before }) => resultOf(rows.get([before.text, before.index]))),
  );
  return changes.filter(({ before }, number) =>
    ["line", "checked", "waiting"].every((key) => stored[number][key] === before[key]),
  );
}

/** Changes what is no part of the history, such as the position. */
export const update = (id, action) => change(id, (text) => void action(text));

/** Writes the model's answers, unless another tab was quicker. They are no step of the history. */
export const fill = (id, changes) => change(id, (_, { rows }) => keepCurrent(changes, rows));

/** Writes changes as one step. If they fulfil a pending correction, that is done only once. */
export const commit = (id, { label, index, ticket }, changes) =>
  change(id, async (text, { rows, steps }) => {
    if (ticket && !text.pending.some((each) => each.ticket === ticket)) return [];
    if ((await keepCurrent(changes, rows)).length < changes.length) {
      throw new Conflict("Another tab has just changed this record. Please try again.");
    }
    text.pending = text.pending.filter((each) => each.ticket !== ticket);
    if (!changes.length) return [];
    steps.delete(within(id, text.done));
    steps.put({ text: id, number: text.done, label, index, changes });
    text.steps = text.done += 1;
    if (text.steps - text.forgotten > MOST_STEPS) steps.delete([id, text.forgotten++]);
    text.changed = Date.now();
    return changes;
  });

/** Undoes or redoes a step. Returns what was written, and the `step` if there was one. */
export async function travel(id, isUndo) {
  let step;
  const written = await change(id, async (text, { steps }) => {
    step = await resultOf(steps.get([id, isUndo ? text.done - 1 : text.done]));
    if (!step) return [];
    text.done += isUndo ? -1 : 1;
    const reverse = ({ before, after }) => ({ before: after, after: before });
    return isUndo ? step.changes.map(reverse) : step.changes;
  });
  return { ...written, step };
}
