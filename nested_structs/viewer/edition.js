(() => {
  const all = (root, selector) => [...root.querySelectorAll(selector)];
  const [trees, search, found] = ["trees", "search", "found"].map((name) =>
    document.getElementById(`ed-${name}`),
  );
  // A reader may type "megha" for "Meghā": the Roman diacritics do not count.
  const fold = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
  const read = (root, selector) => fold(all(root, selector).map((e) => e.textContent).join("\n"));
  let index;

  function showTrees() {
    for (const compound of all(document, ".ed-compound")) compound.open = trees.checked;
  }

  function showMatches() {
    index ??= all(document, ".ed-passage").map((passage) => ({
      passage,
      text: read(passage, ".ed-name, .ed-printed, .ed-tag"),
      tokens: all(passage, ".ed-token").map((token) => [token, read(token, "b, i")]),
    }));
    const query = fold(search.value.trim());
    for (const { passage, text, tokens } of index) {
      let isShown = text.includes(query);
      for (const [token, words] of tokens) {
        if (token.classList.toggle("ed-match", query !== "" && words.includes(query))) isShown = true;
      }
      passage.hidden = !isShown;
    }
    const shown = index.filter(({ passage }) => !passage.hidden).length;
    found.value = query ? `${shown} of ${index.length}` : "";
  }

  trees.addEventListener("change", showTrees);
  search.addEventListener("input", showMatches);
  // After Back, a browser restores the controls later than this script runs, and with no event.
  addEventListener("pageshow", () =>
    setTimeout(() => {
      if (trees.checked) showTrees();
      if (search.value) showMatches();
    }),
  );
})();
