// The dialog that saves the text as a file. JSON Lines need no server.

import { compress, send } from "./api.js";
import { create, element } from "./dom.js";
import { readFilter } from "./drawing.js";
import { describeRows } from "./progress.js";
import { writeLine } from "./records.js";
import { isSanskrit } from "./server.js";

const SUFFIXES = { jsonl: ".jsonl", csv: ".csv", excel: ".xlsx", tei: ".xml", rules: "-rules.csv" };
const TABLES = ["csv", "excel"];
const URL_MILLISECONDS = 60_000;

const toBlob = (lines) => new Blob(lines.map((line) => `${line}\n`));

function save(blob, name) {
  const href = URL.createObjectURL(new Blob([blob], { type: "application/octet-stream" }));
  create("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), URL_MILLISECONDS);
}

async function convert(lines, format) {
  const response = await send("download", await compress(toBlob(lines)), { query: { format } });
  return { blob: await response.blob(), note: JSON.parse(response.headers.get("X-Note")) };
}

function writeFile(rows, format, types) {
  if (format === "rules") {
    const relevant = rows.filter((row) => row.corrected || row.checked);
    const pairs = relevant.map((row) => `[${row.original ?? row.line},${writeLine(row)}]`);
    return convert(pairs, format);
  }
  const lines = rows.map((row) => writeLine(row, types));
  return format === "jsonl" ? { blob: toBlob(lines) } : convert(lines, format);
}

async function download(work, format) {
  const mayFilter = isSanskrit ? TABLES.includes(format) : format !== "rules";
  const types = mayFilter && element("filtered").control.checked ? readFilter() : [];
  const stem = work.text.name.replace(/(\.[a-z]{2,7}){1,2}$/i, "");
  const name =
    [stem, ...types]
      .join("-")
      .replace(/[^\p{L}\p{M}\p{N}_-]+/gu, " ")
      .trim() || "text";
  element("download-outcome").textContent = "Writing…";
  try {
    const { blob, note } = await writeFile(work.rows, format, types);
    save(blob, name + SUFFIXES[format]);
    element("download-outcome").textContent = `Saved ${name}${SUFFIXES[format]}. ${note ?? ""}`;
  } catch (error) {
    element("download-outcome").textContent = `${error.message} JSON Lines can always be saved.`;
  }
}

function showDialog(work) {
  const types = readFilter();
  const label = element("filtered");
  label.hidden = !types.length;
  label.control.checked = true;
  const limit = isSanskrit ? " (in CSV and Excel; the others hold whole trees)" : "";
  label.lastElementChild.textContent = `Only the types shown: ${types.join(", ")}${limit}`;
  element("download-summary").textContent =
    `${describeRows(work).join(", ")}. Each record says whether it is checked.`;
  element("download-outcome").textContent = "";
  element("downloads").showModal();
}

export function startDownloads(getWork) {
  element("download").onclick = () => showDialog(getWork());
  for (const button of element("downloads").querySelectorAll(".formats button")) {
    button.onclick = () => download(getWork(), button.value);
  }
}
