// The requests to the server, and its refusals in plain words.

import { element, formatNumber } from "./dom.js";
import { server } from "./server.js";

const UNREACHABLE = "The server does not answer. It may have been stopped.";
const PLAIN_WORDS = {
  403: "This server does not answer at this address. Ask whoever runs it to allow the name.",
  413: `This is too large: the server takes ${formatNumber(server.maxBytes)} bytes at a time.`,
  500: "The server failed on this text. Try a shorter one, or tell whoever runs the server.",
  503: "The server is busy.",
};
const TEMPORARY = [undefined, 401, 408, 502, 503, 504];

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    /** Whether the same request may succeed later. */
    this.isTemporary = TEMPORARY.includes(status);
  }
}

function askForToken(token) {
  if (element("token-form").hidden) {
    element("token-form").hidden = false;
    element("token").focus();
  }
  const fault = token ? "This is not the server's token." : "This server needs its access token.";
  return new Refusal(`${fault} Ask whoever runs the server, and enter it at the top.`, 401);
}

/** Sends a body, and returns the response; or throws a `Refusal`. */
export async function send(route, body, { query = {}, signal } = {}) {
  const token = element("token").value.trim();
  if (/[^!-~]/.test(token)) throw askForToken(token);
  const blob = new Blob([body]);
  if (blob.size > server.maxBytes) throw new Refusal(PLAIN_WORDS[413], 413);
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const address = `page/${route}?${new URLSearchParams(query)}`;
  const options = { method: "POST", headers, body: blob, signal };
  const response = await fetch(address, options).catch(() => signal?.throwIfAborted());
  if (response?.ok) return response;
  if (response?.status === 401) throw askForToken(token);
  const cause = (await response?.json().catch(() => {}))?.error;
  const message = PLAIN_WORDS[response?.status] ?? (cause && `This cannot be done: ${cause}.`);
  throw new Refusal(message ?? UNREACHABLE, response?.status);
}

/** Returns the JSON of a response, which the server may fail to finish. */
export const readJson = (response) =>
  response.json().catch((error) => {
    throw error.name === "AbortError" ? error : new Refusal(UNREACHABLE);
  });

/** Sends rows' records as they are stored, with further keys, and returns the answer. */
export async function ask(route, rows, keys = {}, signal = undefined) {
  const records = rows.map((row) => row.line).join(",");
  const body = `{"records":[${records}],"keys":${JSON.stringify(keys)}}`;
  return readJson(await send(route, body, { signal }));
}

/** Returns a blob as gzip, which it may be already. */
export async function compress(blob) {
  const [first, second] = new Uint8Array(await blob.slice(0, 2).arrayBuffer());
  if (first === 0x1f && second === 0x8b) return blob;
  return new Response(blob.stream().pipeThrough(new CompressionStream("gzip"))).blob();
}
