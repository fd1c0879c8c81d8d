// The replay's buttons and keys, and the buttons that copy.

function onPress(id, act) {
  byId(id).addEventListener("click", (event) => {
    const button = around(event, "button");
    if (button) act(button.value);
  });
}

onPress("step-back", () => moveStep(-1));
onPress("step-on", () => moveStep(1));
onPress("trick-back", () => moveTrick(-1));
onPress("trick-on", () => moveTrick(1));
onPress("autoplay", () => setAutoplay(!autoplay));
onPress("deals", (deal) => go({ deal: Number(deal), step: 0 }));
onPress("stages", (step) => go({ step: Number(step) }));
onPress("viewers", (seat) => setViewer(seat ? Number(seat) : null));

positionLink.addEventListener("click", async (event) => {
  event.preventDefault();
  try {
    await navigator.clipboard.writeText(positionLink.href);
    positionLink.textContent = "Copied";
  } catch {
    prompt("A link to this position", positionLink.href);
  }
});

on("click", ".copyable button", async (button) => {
  const text = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(text);
  }
});
on("focusout", ".copyable button", (button) => (button.textContent = "Copy"));

/** @type {Map<string, (event: KeyboardEvent) => void>} */
const KEYS = new Map([
  ["arrowleft", ({ shiftKey }) => (shiftKey ? moveTrick : moveStep)(-1)],
  ["arrowright", ({ shiftKey }) => (shiftKey ? moveTrick : moveStep)(1)],
  ["[", () => moveDeal(-1)],
  ["]", () => moveDeal(1)],
  ["home", () => go({ step: 0 })],
  ["end", () => go({ step: Infinity })],
  ["p", () => setAutoplay(!autoplay)],
  ["m", () => mirrorLink.click()],
  ["a", () => setViewer(null)],
]);
for (const seat of SEATS) KEYS.set(String(seat), () => setViewer(seat));

document.addEventListener("keydown", (event) => {
  const act = KEYS.get(event.key?.toLowerCase());
  // Many keyboards need AltGr or Option for brackets.
  const shortcut = event.metaKey || ((event.ctrlKey || event.altKey) && !"[]".includes(event.key));
  if (!act || shortcut || !place || byId("replay").hidden) return;
  event.preventDefault();
  act(event);
});
