// Finding an entrant by name, and showing the rest of a long list.

const finder = /** @type {HTMLInputElement} */ (byId("finder"));
/** Text without what a search ignores: case, accents, and the difference between a space, "-" and "_". */
const plain = (text) => text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f]/g, "").replace(/[\s_-]+/g, " ").trim();

function showFound({ find = "" }) {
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

finder?.addEventListener("input", () => {
  rewriteAddress(addressOf("standings", { find: finder.value }));
  showFound({ find: finder.value });
});

for (const button of findAll(".show-all")) {
  button.addEventListener("click", () => button.closest(".findable").classList.add("expanded"));
}
