(() => {
  const element = (id) => document.getElementById(id);
  const { task, maxBytes } = element("form").dataset;
  const PLAIN_WORDS = {
    401: "This server needs its access token. Check it, or ask whoever runs the server for it.",
    403: "This server does not answer at this address. Ask whoever runs it to allow the name.",
    413: `The text is too long: this server takes ${(+maxBytes).toLocaleString("en")} bytes ` +
      "at a time. Analyse it in parts.",
    500: "The model failed on this text. Try a shorter one, or tell whoever runs the server.",
    503: "The server is busy. Try again in a moment.",
  };
  const UNREACHABLE = "The server does not answer. It may have been stopped.";
  let latest = new AbortController();

  async function ask(signal) {
    const text = element("text").value;
    if (!text.trim()) throw new Error("Paste a text first, or try an example.");
    const token = element("token").value.trim();
    if (/[^!-~]/.test(token)) throw new Error(PLAIN_WORDS[401]);
    const headers = { "Content-Type": "application/json" };
    if (token) headers.Authorization = `Bearer ${token}`;
    const body = new Blob([JSON.stringify({ text, script: element("script").value || undefined })]);
    if (body.size > maxBytes) throw new Error(PLAIN_WORDS[413]);

    const response = await fetch("view", { method: "POST", headers, body, signal }).catch(() => {});
    const answer = await response?.json().catch(() => {});
    if (response?.ok && answer) return answer;
    if (response?.status === 401) element("token").focus();
    const cause = answer?.error && `This text cannot be analysed: ${answer.error}.`;
    throw new Error(PLAIN_WORDS[response?.status] ?? cause ?? UNREACHABLE);
  }

  function summary({ entities, discontinuous = [], compounds }) {
    const count = (found, noun) =>
      `Found ${found.length.toLocaleString("en").replace(/^0$/, "no")} ${noun}` +
      (found.length === 1 ? "." : "s.");
    if (entities) return count([...entities, ...discontinuous], "name");
    if (!compounds) return "Sandhi is undone.";
    const hint = task === "compounds" && !compounds.length ? " Join the members with hyphens." : "";
    return count(compounds, "compound") + hint;
  }

  function offer(link, content, type) {
    URL.revokeObjectURL(link.href);
    link.hidden = !content;
    if (content) link.href = URL.createObjectURL(new Blob([content], { type }));
  }

  function showTable(columns, rows) {
    const create = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
    element("columns").replaceChildren(...columns.map((name) => create("th", name)));
    element("rows").replaceChildren();
    for (const row of rows) {
      element("rows").appendChild(create("tr")).append(...row.map((cell) => create("td", cell)));
    }
    element("table").hidden = !rows.length;
    // The drawing has no room for identifiers.
    element("table").open ||= columns.includes("identifier");
  }

  function show(answer) {
    const [columns = [], ...rows] = answer?.table ?? [];
    element("status").textContent = answer ? summary(answer.record) : "";
    element("result").hidden = !answer;
    element("result").ariaBusy = "false";
    // Unlike innerHTML, this runs the viewer's script, which works the filter of types.
    const drawing = document.createRange().createContextualFragment(answer?.html ?? "");
    element("drawing").replaceChildren(drawing);
    showTable(columns, rows);
    offer(element("json"), answer && `${JSON.stringify(answer.record)}\n`, "application/json");
    // Excel reads UTF-8 only after a byte order mark.
    offer(element("csv"), rows.length && `\ufeff${answer.csv}`, "text/csv");
  }

  element("form").onsubmit = async (event) => {
    event.preventDefault();
    latest.abort();
    const { signal } = (latest = new AbortController());
    element("error").textContent = "";
    element("status").textContent = "Analysing…";
    element("result").ariaBusy = "true";
    try {
      show(await ask(signal));
      element("status").scrollIntoView({ block: "nearest" });
    } catch (error) {
      if (signal.aborted) return;
      show(null);
      element("error").textContent = error.message;
    }
  };

  element("text").onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) element("form").requestSubmit();
  };

  for (const example of element("examples").querySelectorAll("button")) {
    example.onclick = () => {
      element("text").value = example.value;
      element("script").value = "";
      element("form").requestSubmit();
    };
  }
})();
