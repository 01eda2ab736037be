// One open text: its rows, their analysis in the background, and the queue of corrections.
//
// A correction is stored before it is sent, and stays in the queue until its result is stored. So
// it survives a reload, and waits for a server that has stopped.

import { ask } from "./api.js";
import { complain } from "./dom.js";
import { mayHold, parse } from "./records.js";
import * as store from "./store.js";

const RETRY_MILLISECONDS = 2000;
// In characters of JSON. The first batch is small, so that the record in view comes at once.
const FIRST_BATCH = 2_000;
const ANALYSIS_BATCH = 20_000;
const CORRECTION_BATCH = 500_000;

/** Removes and returns the first rows, until they fill a batch. */
function takeBatch(rows, room) {
  const end = rows.findIndex((row, number) => (room -= row.line.length) < 0 && number > 0);
  return rows.splice(0, end < 0 ? rows.length : end);
}

/** Dispatches `change` with the indexes of changed rows, and `corrected` with an outcome. */
export class Work extends EventTarget {
  /** The row in view, which is analysed first. */
  position = 0;
  #tabs = new BroadcastChannel("nested_structs");
  #analysis = null;
  #queue = Promise.resolve();
  #isClosed = false;
  #wasRefused = false;

  /** Returns the stored text of this id, if there is one. */
  static async open(id) {
    const { text, rows } = await store.readText(id);
    return text && new Work(text, rows);
  }

  constructor(text, rows) {
    super();
    Object.assign(this, { id: text.id, text, rows });
    this.#tabs.onmessage = ({ data }) => data.text.id === this.id && this.#accept(data);
  }

  close() {
    this.#isClosed = true;
    this.#tabs.onmessage = null;
    this.stopAnalysis();
  }

  get isAnalysing() {
    return this.#analysis !== null;
  }

  /** Reads everything again, as when a tab has slept through the changes of another. */
  async reload() {
    const { text, rows } = await store.readText(this.id);
    if (!text || text.revision < this.text.revision) return;
    Object.assign(this, { text, rows });
    this.#emit("change", [this.position]);
  }

  #emit(name, detail) {
    if (!this.#isClosed) this.dispatchEvent(new CustomEvent(name, { detail }));
  }

  async #accept({ text, rows }) {
    if (text.revision <= this.text.revision) return;
    if (text.revision > this.text.revision + 1) return this.reload();
    this.text = text;
    for (const row of rows) this.rows[row.index] = row;
    this.#emit(
      "change",
      rows.map((row) => row.index),
    );
  }

  async #write(writing) {
    const { text, rows, step } = await writing;
    this.#tabs.postMessage({ text, rows });
    await this.#accept({ text, rows });
    return step;
  }

  /** Runs a task after those before it, so that keys that are pressed quickly keep their order. */
  #inTurn(task) {
    const result = this.#queue.then(task);
    this.#queue = result.catch(() => {});
    return result;
  }

  update(action) {
    return this.#write(store.update(this.id, action));
  }

  /** Analyses the waiting rows, from the one in view onwards, until it is stopped. */
  async startAnalysis() {
    if (this.#analysis || this.#isClosed) return;
    const { signal } = (this.#analysis = new AbortController());
    while (!signal.aborted) {
      const inOrder = [...this.rows.slice(this.position), ...this.rows.slice(0, this.position)];
      const waiting = inOrder.filter((row) => row.waiting);
      if (!waiting.length) return this.stopAnalysis();
      this.#emit("change", []);
      try {
        const room = inOrder[0].waiting ? FIRST_BATCH : ANALYSIS_BATCH;
        await this.#analyse(takeBatch(waiting, room), signal);
      } catch (error) {
        if (signal.aborted) return;
        if (!error.isTemporary) {
          this.stopAnalysis();
          return complain(error.message);
        }
        complain(`${error.message} The analysis goes on when it can.`);
        await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
        this.#wasRefused = true;
      }
    }
  }

  stopAnalysis() {
    this.#analysis?.abort();
    this.#analysis = null;
    this.#emit("change", []);
  }

  async #analyse(batch, signal) {
    const keys = { scheme: batch[0].scheme };
    const { rows } = await ask("analyse", batch, keys, signal).catch(async (error) => {
      if (error.isTemporary || signal?.aborted) throw error;
      if (batch.length === 1) return { rows: [{ error: error.message }] };
      for (const row of batch) await this.#analyse([row], signal); // Only one may be to blame.
      return { rows: [] };
    });
    this.#noteAnswer();
    const changes = rows.map((row, number) => ({
      before: batch[number],
      after: { ...batch[number], ...row, waiting: false },
    }));
    await this.#write(store.fill(this.id, changes));
  }

  #noteAnswer() {
    if (this.#wasRefused) complain("");
    this.#wasRefused = false;
  }

  /** Queues a correction: its `edit` for the server, its `label` in words, and its row's `index`.
   *
   * `at` is where a mention's words start. A `basis` is the only line that the edit applies to.
   */
  async correct(correction) {
    const ticket = crypto.getRandomValues(new Uint32Array(2)).join();
    await this.update((text) => text.pending.push({ ...correction, ticket }));
    navigator.storage?.persist?.(); // Asks the browser never to discard the work to make room.
    return this.sendPending();
  }

  sendPending() {
    return this.#inTurn(async () => {
      while (this.text.pending.length && !this.#isClosed) {
        const [correction] = this.text.pending;
        try {
          await this.#send(correction);
        } catch (error) {
          if (error instanceof store.Conflict) {
            await this.reload();
          } else if (error.isTemporary) {
            complain(`${error.message} Your correction is saved, and will be made when it can.`);
            this.#wasRefused = true;
            return void setTimeout(() => this.sendPending(), RETRY_MILLISECONDS);
          } else {
            await this.#withdraw(correction);
            this.#emit("corrected", { correction, error });
          }
        }
      }
    });
  }

  #withdraw({ ticket }) {
    return this.update((text) => (text.pending = text.pending.filter((c) => c.ticket !== ticket)));
  }

  #findTargets({ index, edit }) {
    if (edit.kind === "reset") return this.rows.filter((row) => !row.checked && !row.corrected);
    if (!edit.everywhere) return [this.rows[index]];
    const others = this.rows.filter((row) => row.index !== index && !row.error);
    return [this.rows[index], ...others.filter((row) => mayHold(parse(row), edit.words))];
  }

  async #send(correction) {
    const { index, edit, at, basis } = correction;
    if (basis && basis !== this.rows[index].line) {
      throw new Error("The record had changed meanwhile, so this correction was not made.");
    }
    if (edit.kind === "reset") this.stopAnalysis(); // Or its answers would conflict.
    const waiting = edit.everywhere ? this.#findTargets(correction).filter((r) => r.waiting) : [];
    while (waiting.length) await this.#analyse(takeBatch(waiting, ANALYSIS_BATCH));

    const targets = this.#findTargets(correction);
    const outcome = { correction, changes: [], places: 0 };
    while (targets.length) {
      const batch = takeBatch(targets, CORRECTION_BATCH);
      const answer = await ask("correct", batch, {
        edit,
        at: batch[0].index === index ? at : null,
      });
      outcome.places += answer.places;
      outcome.key ??= answer.key;
      batch.forEach((before, number) => {
        const row = answer.rows[number];
        // The rules file needs to know what the model had said.
        const original = row?.corrected ? (before.original ?? before.line) : undefined;
        if (row) outcome.changes.push({ before, after: { ...before, ...row, original } });
      });
    }
    this.#noteAnswer();
    await this.#write(store.commit(this.id, correction, outcome.changes));
    this.#emit("corrected", outcome);
    if (edit.kind === "reset") this.startAnalysis();
  }

  /** Marks a row as checked, or takes that back, and returns what it is now. It needs no server. */
  toggleChecked(index) {
    return this.#inTurn(async () => {
      const before = this.rows[index];
      const after = { ...before, checked: !before.checked };
      const label = `${after.checked ? "checking" : "unchecking"} record ${index + 1}`;
      await this.#write(store.commit(this.id, { label, index }, [{ before, after }]));
      return after.checked;
    });
  }

  /** Undoes or redoes a step, and returns it if there was one. */
  travel(isUndo) {
    return this.#inTurn(async () => {
      const unsent = this.text.pending.at(-1);
      if (!unsent) return this.#write(store.travel(this.id, isUndo));
      if (!isUndo) return undefined;
      await this.#withdraw(unsent);
      return unsent;
    });
  }
}
