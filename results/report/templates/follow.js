// Following `report --watch`. A page that was opened from disk can't fetch, but it can load scripts: a
// small one that says which edition is the latest, and then one that holds that edition.

const LOOK_EVERY_MS = 2000;
const LOOK_AT_LEAST_EVERY_MS = 60_000;
const AT_REST_MS = 1000;
const edition = () => byId("edition").dataset;
let lastScrolled = 0;

/** Runs a script that lies beside the page. The time in its address gets it past caches. */
function load(name) {
  const script = element("script", { src: `${encodeURIComponent(name)}?${Date.now()}` });
  document.head.append(script);
  return new Promise((done) => (script.onload = script.onerror = done)).then(() => script.remove());
}

function showLocalTime() {
  const time = new Date(Number(edition().number));
  byId("edition").querySelector("time").textContent = time.toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "medium" });
}

async function showEdition(html) {
  const fresh = element("body", {});
  fresh.innerHTML = html;
  const [list, packed] = await Promise.all([unpackMatches(fresh), unpackProfiles(fresh)]);
  const was = readersPlace(), run = edition().run;
  redraw(document.body, fresh);
  [matchList, profiles] = [list, packed];
  if (run !== edition().run) openedPairs.clear();
  findPackedPairs();
  showLocalTime();
  if (byId("replay").hidden || !place) await showView();
  putBack(was);
}

async function follow() {
  modelOf(document.body);
  showLocalTime();
  for (const type of ["pointerdown", "scroll"]) addEventListener(type, () => (lastScrolled = Date.now()), { passive: true });
  const isBusy = () => Date.now() - lastScrolled < AT_REST_MS || document.querySelector(":is(select:open)");
  const isNew = (number) => number > Number(edition().number);
  const rest = (ms) => new Promise((done) => setTimeout(done, ms));
  for (let wait = LOOK_EVERY_MS; edition().beacon; ) {
    await rest(wait);
    if (!document.hidden) await load(edition().beacon);
    if (document.hidden || !isNew(window["latestEdition"])) continue;
    await load(edition().update);
    while (isBusy()) await rest(AT_REST_MS / 4);
    const { number, html } = window["editionUpdate"] ?? {};
    // A server may have the small script before it has the large one.
    wait = isNew(number) ? LOOK_EVERY_MS : Math.min(2 * wait, LOOK_AT_LEAST_EVERY_MS);
    if (isNew(number)) await showEdition(html);
  }
}
