(() => {
  const all = (root, selector) => [...root.querySelectorAll(selector)];
  const format = (number) => number.toLocaleString("en");

  // The state of a view's switches, as tests of any element that stands for a span.
  function readFilter(view) {
    const types = all(view, ".ns-type :checked").map((box) => box.value);
    const errorsOnly = view.querySelector(".ns-errors-only :checked") !== null;
    const keepsVerdict = ({ dataset }) => !errorsOnly || "error" in dataset;
    const keepsType = ({ dataset }) =>
      !types.length || dataset.types.split(" ").some((type) => types.includes(type));
    const keeps = (element) => keepsVerdict(element) && keepsType(element);
    return { errorsOnly, allTypes: !types.length, keepsVerdict, keeps };
  }

  function showRecords(view, { errorsOnly, allTypes, keeps }) {
    const records = all(view, ".ns-record");
    for (const record of records) {
      const spans = all(record, "[data-types]");
      for (const span of spans) span.classList.toggle("ns-off", !keeps(span));
      for (const part of [record, ...all(record, ".ns-line")]) {
        const isKeptWhole = allTypes && (!errorsOnly || part.querySelector(".ns-missegmented"));
        part.hidden = !isKeptWhole && !all(part, "[data-types]").some(keeps);
      }
    }
    const shown = records.filter((record) => !record.hidden).length;
    const total = records.length === 1 ? "1 record" : `${format(records.length)} records`;
    view.querySelector(".ns-shown").textContent =
      shown < records.length ? `${format(shown)} of ${total}` : total;
  }

  // A type's own counters, such as `gold:0`, stay as they are when another type is picked.
  function showCounts(view, { keepsVerdict, keeps }) {
    const counts = { missegmented: all(view, ".ns-missegmented:not([hidden] *)").length };
    for (const mark of all(view, "[data-counters]")) {
      for (const counter of mark.dataset.counters.split(" ")) {
        const isCounted = counter.includes(":") ? keepsVerdict(mark) : keeps(mark);
        if (isCounted) counts[counter] = (counts[counter] ?? 0) + 1;
      }
    }
    for (const place of all(view, "[data-counter]")) {
      place.textContent = format(counts[place.dataset.counter] ?? 0);
    }
  }

  function update(view) {
    const filter = readFilter(view);
    showRecords(view, filter);
    showCounts(view, filter);
  }

  function start() {
    for (const view of all(document, ".nested-structs")) {
      if (view.querySelector(":checked")) update(view);
    }
  }

  // The served page draws its views later, so the listener is the document's.
  document.addEventListener("change", ({ target }) => {
    if (target.closest(".ns-controls")) update(target.closest(".nested-structs"));
  });
  start();
  // After Back, a browser restores the switches later than this script runs, and with no event.
  addEventListener("pageshow", () => setTimeout(start));
})();
