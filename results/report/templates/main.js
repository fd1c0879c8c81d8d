// Showing the view that the address names.

const views = findAll(".view");

/** Where the reader was in each entry of the history, by the number in its state. */
const places = new Map();
let entry = null;

/** Notes where the reader was, and returns where the new entry was left, unless it is new. */
function changeEntry() {
  places.set(entry, readersPlace());
  entry = history.state ?? Math.random();
  rewriteAddress(location.href, entry);
  return places.get(entry);
}

/** Fills in the view that is on show, as the address asks. */
async function showView() {
  const asked = location.hash;
  const { view, query } = currentAddress();
  if (!views[0].hidden) showFound(query);
  if (view === "bots") await loadProfiles();
  if (view === "matches" || view === "replay") await loadMatches();
  if (location.hash !== asked) return;
  if (view === "bots") showBot(query.bot);
  if (view === "matches") showMatches(query);
  if (view === "replay") await showReplay(query);
}

async function route() {
  const left = changeEntry();
  const { view, query } = currentAddress();
  const shown = views.find((each) => each.id === view) ?? views[0];
  const arriving = shown.hidden;
  document.body.setAttribute("aria-busy", "true");
  setAutoplay(false);
  for (const each of views) each.hidden = each !== shown;
  markCurrent(findAll(".masthead nav a"), (_, at) => views[at] === shown);
  if (arriving) shown.focus({ preventScroll: true });
  await showView();
  // A jump to the mirrored deal keeps the page still, unless the table is off the screen.
  if (arriving || view !== "replay" || byId("felt").getBoundingClientRect().top < 0) putBack(left ?? { top: 0, marks: [] });
  if (query.show === "faults") shown.querySelector(".profile:not([hidden]) .faults")?.scrollIntoView();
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

if (byId("edition")) follow();
history.scrollRestoration = "manual";
document.body.classList.add("live");
document.body.setAttribute("aria-busy", "true");
addEventListener("hashchange", route);
route();
