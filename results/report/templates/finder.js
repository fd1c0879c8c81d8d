// Finding an entrant by name, and showing the rest of a long list.

/** Text without what a search ignores: case, accents, quotation marks, and the difference between a space, a dash and "_". */
const plain = (text) => text.replace(/['"`´ʼʻ′\p{Pi}\p{Pf}\p{Cf}]/gu, "").normalize("NFKD").toLowerCase()
  .replace(/[\u0300-\u036f]/g, "").replace(/[\s_\p{Pd}]+/gu, " ").trim();

function showFound({ find = "" }) {
  const finder = /** @type {HTMLInputElement} */ (byId("finder"));
  if (!finder) return;
  if (finder.value !== find) finder.value = find;
  const view = byId("standings");
  const sought = plain(find);
  const found = new Set();
  for (const item of findAll("[data-names]", view)) {
    const names = sought ? item.dataset.names.split("\n").filter((name) => plain(name).includes(sought)) : [];
    item.classList.toggle("found", names.length > 0);
    for (const name of names) found.add(name);
  }
  for (const box of findAll(".panel, .findable", view)) box.classList.toggle("has-found", Boolean(box.querySelector(".found")));
  view.classList.toggle("finding", Boolean(sought));
  byId("found").textContent = !sought ? "" : found.size ? `${grouped(found.size)} found` : "Nobody has such a name.";
}

on("input", "#finder", ({ value }) => {
  rewriteAddress(addressOf("standings", { find: value }));
  showFound({ find: value });
});
on("click", ".show-all", (button) => button.closest(".findable").classList.add("expanded"));
