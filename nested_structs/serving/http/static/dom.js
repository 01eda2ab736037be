// Small helpers for the page's elements and messages. Users' text is only ever set as text.

export const element = (id) => document.getElementById(id);

/** Creates an element with these properties. Children that are false or empty are left out. */
export function create(tag, properties = {}, ...children) {
  const created = Object.assign(document.createElement(tag), properties);
  created.append(...children.flat().filter(Boolean));
  return created;
}

export const formatNumber = (number) => number.toLocaleString("en");

export const count = (number, noun) => `${formatNumber(number)} ${noun}${number === 1 ? "" : "s"}`;

export const shorten = (text, most = 60) =>
  [...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text;

const STATUS_MILLISECONDS = 6000;
let fading;

/** Shows a passing message, which a screen reader announces. */
export function say(message) {
  element("status").textContent = message;
  clearTimeout(fading);
  fading = setTimeout(() => (element("status").textContent = ""), STATUS_MILLISECONDS);
}

/** Sets the text of a live region, which a screen reader would repeat if it were set again. */
export function announce(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

/** Shows an error until the next one, or until `complain("")`. */
export const complain = (message) => announce("error", message);

/** Wraps a listener, so that its failure is shown. */
export const guard =
  (listener) =>
  async (...values) => {
    try {
      await listener(...values);
    } catch (error) {
      if (error.name !== "AbortError") complain(error.message);
    }
  };

/** Unlike `disabled`, this leaves a button its focus. */
export function setEnabled(id, isEnabled) {
  element(id).ariaDisabled = String(!isEnabled);
}
