// Showing the view that the address names.

const views = [...document.querySelectorAll(".view")];

async function route() {
  const { view, query } = currentAddress();
  const shown = views.find((each) => each.id === view) ?? views[0];
  const arriving = shown.hidden;
  document.body.setAttribute("aria-busy", "true");
  setAutoplay(false);
  for (const each of views) each.hidden = each !== shown;
  markCurrent(document.querySelectorAll(".masthead nav a"), (_, at) => views[at] === shown);
  if (arriving) shown.focus({ preventScroll: true });
  if (arriving || !location.hash.includes("?")) scrollTo(0, 0);
  if (view === "bots") showBot(query);
  if (view === "matches" || view === "replay") {
    const asked = location.hash;
    await loadMatches();
    if (location.hash === asked) await (view === "matches" ? showMatches : showReplay)(query);
  }
  document.body.removeAttribute("aria-busy");
}

document.body.classList.add("live");
addEventListener("hashchange", route);
route();
