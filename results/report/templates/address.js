// The page's address says what is shown, as in #replay?match=17&deal=3&step=12&seat=1.

function currentAddress() {
  const [view, ...query] = location.hash.slice(1).split("?");
  return { view, query: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

function addressOf(view, query) {
  const given = Object.entries(query).filter(([, value]) => value || value === 0);
  return given.length ? `#${view}?${new URLSearchParams(given)}` : `#${view}`;
}

/** The address that each view last had, by its bare one. Its tab leads back there. */
const lastAddresses = new Map();

/** Changes the address without a new entry in the history, so that Back leaves the view. */
function rewriteAddress(address, state = history.state) {
  const hash = address.slice(address.indexOf("#"));
  lastAddresses.set(hash.split("?")[0], hash);
  try {
    history.replaceState(state, "", address);
  } catch {
    // Safari limits how often this is called, and a sandboxed frame refuses it. The page still works.
  }
}
