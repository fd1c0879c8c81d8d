// Following `report --watch`. A page that was opened from disk can't fetch itself, but it can load the
// small script that says which edition is the latest. It then reloads, and puts the reader back.

const LOOK_EVERY_MS = 2000;
const AT_REST_MS = 1500;
const { edition, beacon } = document.documentElement.dataset;
const shownView = () => document.querySelector(".view:not([hidden])");
const inView = (selector) => findAll(selector, shownView()).filter((each) => each.offsetParent);
const chartPickers = () => findAll(".progress").map((box) => box.querySelector("select"));
const titleOf = (panel) => panel.querySelector("h2, h3")?.textContent;
const left = history.state?.left;
let lastActive = 0;

/** What the address doesn't say of where the reader is. */
function readersPlace() {
  const panel = inView(".panel").find((each) => each.getBoundingClientRect().bottom > 0);
  const pair = place && pairOf(place.match.number);
  const { id, name, selectionStart } = /** @type {HTMLInputElement} */ (document.activeElement);
  return {
    addresses: [...lastAddresses],
    scroll: scrollY,
    panel: scrollY > 0 && panel && [titleOf(panel), panel.getBoundingClientRect().top],
    expanded: findAll(".expanded").map((each) => each.dataset.list),
    open: inView("details").map((each) => [each.firstElementChild.textContent, each.hasAttribute("open")]),
    picked: chartPickers().map((each) => each.value),
    inner: inView(".scroller, pre").map((each) => [each.scrollLeft, each.scrollTop]),
    focus: { id, name, selectionStart },
    replay: pair && [pair, packedPairs.get(pair).textContent], // the next edition may choose others
    playing: Boolean(autoplay),
  };
}

function putBack({ scroll, panel, expanded, open, picked, inner, focus, playing }) {
  for (const list of findAll(".findable")) list.classList.toggle("expanded", expanded.includes(list.dataset.list));
  const wasOpen = new Map(open);
  for (const each of inView("details")) each.toggleAttribute("open", wasOpen.get(each.firstElementChild.textContent) ?? false);
  chartPickers().forEach((select, at) => {
    select.selectedIndex = Math.max(0, [...select.options].findIndex((each) => each.value === picked[at]));
    select.dispatchEvent(new Event("change"));
  });
  inView(".scroller, pre").forEach((each, at) => each.scrollTo(...(inner[at] ?? [0, 0])));
  const field = /** @type {HTMLInputElement} */ (byId(focus.id) ?? filters.elements[focus.name]);
  field?.focus({ preventScroll: true });
  if (focus.selectionStart) field?.setSelectionRange(focus.selectionStart, focus.selectionStart);
  const same = panel?.[0] && inView(".panel").find((each) => titleOf(each) === panel[0]);
  scrollTo(0, same ? scrollY + same.getBoundingClientRect().top - panel[1] : scroll);
  if (playing && place) setAutoplay(true);
}

function lookForAnEdition() {
  const script = element("script", { src: `${encodeURIComponent(beacon)}?${Date.now()}` });
  script.onload = script.onerror = () => {
    script.remove();
    const busy = Date.now() - lastActive < AT_REST_MS || document.hidden || document.querySelector(":is(select:open)");
    if (window["latestEdition"] > Number(edition) && !busy) {
      rewriteAddress(location.href, { left: readersPlace() });
      location.reload();
    } else setTimeout(lookForAnEdition, LOOK_EVERY_MS);
  };
  document.head.append(script);
}

/** Called before the first view is shown, with the function that shows it. */
async function follow(show) {
  if (left) rewriteAddress(location.href, null);
  if (left?.replay) {
    const [pair, textContent] = left.replay;
    await loadMatches();
    if (!packedPairs.has(pair) && matchList.number.some((each) => pairOf(each) === pair)) packedPairs.set(pair, { textContent });
  }
  await show();
  if (left) putBack(left);
  if (!beacon) return;
  for (const type of ["keydown", "pointerdown", "wheel", "touchmove"]) {
    addEventListener(type, () => (lastActive = Date.now()), { capture: true, passive: true });
  }
  setTimeout(lookForAnEdition, LOOK_EVERY_MS);
}
