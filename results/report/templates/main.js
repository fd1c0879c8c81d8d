// Showing the view that the address names.

const views = findAll(".view");

/** How far each entry of the history was scrolled when it was left, by the number in its state. */
const scrolls = new Map();
let entry = null;

/** Notes where the page was, and returns where the new entry was left: at the top, if it is new. */
function changeEntry() {
  scrolls.set(entry, scrollY);
  entry = history.state ?? Math.random();
  rewriteAddress(location.href, entry);
  return scrolls.get(entry) ?? 0;
}

async function route() {
  const top = changeEntry();
  const { view, query } = currentAddress();
  const shown = views.find((each) => each.id === view) ?? views[0];
  const arriving = shown.hidden;
  document.body.setAttribute("aria-busy", "true");
  setAutoplay(false);
  for (const each of views) each.hidden = each !== shown;
  markCurrent(findAll(".masthead nav a"), (_, at) => views[at] === shown);
  if (arriving) shown.focus({ preventScroll: true });
  if (shown.id === "standings") showFound(query);
  if (view === "bots") await showBot(query.bot);
  if (view === "matches" || view === "replay") {
    const asked = location.hash;
    await loadMatches();
    if (location.hash === asked) await (view === "matches" ? showMatches : showReplay)(query);
  }
  // A jump to the mirrored deal keeps the page still, unless the table is off the screen.
  if (arriving || view !== "replay" || byId("felt").getBoundingClientRect().top < 0) scrollTo(0, top);
  document.body.removeAttribute("aria-busy");
}

for (const tab of findAll(".masthead nav a")) {
  const bare = tab.getAttribute("href");
  tab.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    location.hash = lastAddresses.get(bare) ?? bare;
  });
}

history.scrollRestoration = "manual";
document.body.classList.add("live");
document.body.setAttribute("aria-busy", "true");
addEventListener("hashchange", route);
follow(route);
