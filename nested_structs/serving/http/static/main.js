// Starts the page, and shows the view that the address names: `#text=3&record=12`, or the first.

import { complain, element, guard } from "./dom.js";
import { startDownloads } from "./downloads.js";
import { showLibrary, startHome, suitsServer } from "./home.js";
import { startReader, showWork } from "./reader.js";
import { isSanskrit } from "./server.js";
import { Work } from "./work.js";

const title = document.title;
let work = null;

async function route(event) {
  const hash = location.hash;
  const address = new URLSearchParams(hash.slice(1));
  const id = Number(address.get("text"));
  const isNew = work?.id !== id;
  if (isNew) {
    const opened = id ? await Work.open(id) : null;
    if (hash !== location.hash) return opened?.close();
    work?.close();
    work = opened && suitsServer(opened.text) ? opened : null;
    complain(id && !work ? "This browser has no such text for this model." : "");
  }
  element("home").hidden = work !== null;
  element("reader").hidden = work === null;
  document.title = work ? `${work.text.name} · ${title}` : title;
  showWork(work, address.has("record") ? Number(address.get("record")) - 1 : work?.text.position);
  if (event && isNew)
    element(work ? "reader" : "home")
      .querySelector("h1")
      .focus();
  if (!work) await showLibrary();
}

/** Keeps what is typed in a field for as long as the tab lives. */
function remember(id) {
  element(id).value ||= sessionStorage.getItem(id) ?? "";
  element(id).addEventListener("input", ({ target }) => sessionStorage.setItem(id, target.value));
}

document.body.className = isSanskrit ? "for-sanskrit" : "for-entities";
startHome();
startReader();
startDownloads(() => work);
element("token-form").onsubmit = guard((event) => {
  event.preventDefault();
  complain("");
  return route();
});
element("error").onclick = () => getSelection().isCollapsed && complain("");
addEventListener("hashchange", guard(route));
addEventListener(
  "pageshow",
  guard((event) => event.persisted && work?.reload()),
);
guard(() => ["text", "script", "token"].forEach(remember))();
guard(route)();
