// The little that the browser does with a record by itself.

const CHECKED = ["nested_structs_checked", "checked"];

/** Keeps the digits of a whole number that is too long for JavaScript, such as a user's id. */
function keepDigits(_, value, context) {
  const isTooLong = Number.isInteger(value) && !Number.isSafeInteger(value);
  return isTooLong && JSON.rawJSON ? JSON.rawJSON(context.source) : value;
}

export const parse = (row) => JSON.parse(row.line);

export const listMentions = (record) => [
  ...(record.entities ?? []),
  ...(record.discontinuous ?? []),
];

export const listBrackets = (record) => (record.compounds ?? []).flatMap(({ spans }) => spans);

const normalise = (text) => text.replace(/\s/g, " ").toUpperCase();

/** Whether the server may find these words in a record. */
export const mayHold = (record, words) => normalise(record.text).includes(normalise(words));

/** Returns a row's line with its flag, and with only the spans of `types` if there are any. */
export function writeLine(row, types = []) {
  const record = JSON.parse(row.line, /\d{16}/.test(row.line) ? keepDigits : undefined);
  record[CHECKED.find((key) => key in record)] = row.checked;
  if (!types.length) return JSON.stringify(record);
  const keep = (spans) => spans.filter(({ type }) => types.includes(type));
  if (record.entities) {
    record.entities = keep(record.entities);
    record.discontinuous &&= keep(record.discontinuous);
    // Or a model would learn that the other types are absent.
    record.complete_for = types.filter((type) => record.complete_for?.includes(type) ?? true);
  } else {
    for (const compound of record.compounds ?? []) compound.spans = keep(compound.spans);
  }
  return JSON.stringify(record);
}
