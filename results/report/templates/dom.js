// The scripts are joined into one module, in the order that rendering.py lists them.
// Bots' and users' text reaches the page as text nodes and attribute values, never as markup.

const byId = (id) => document.getElementById(id);
/** @type {(selector: string, within?: ParentNode) => HTMLElement[]} */
const findAll = (selector, within = document) => Array.from(within.querySelectorAll(selector));
/** The nearest element around an event's target that fits the selector, if any. The target may be the document. */
const around = (event, selector) => event.target.closest?.(selector);

/** Listens on every element that fits the selector, now or in a later edition. `act` is given that element. */
function on(type, selector, act) {
  document.addEventListener(type, (event) => around(event, selector) && act(around(event, selector), event));
}

/** Makes an element. `spec` is a tag with classes, such as "div.card.red". Empty children are skipped. */
function element(spec, attributes, ...children) {
  const [tag, ...classes] = spec.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return fill(made, ...children);
}

function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return parent;
}

function markCurrent(elements, isCurrent) {
  [...elements].forEach((each, at) => {
    if (isCurrent(each, at)) each.setAttribute("aria-current", "true");
    else each.removeAttribute("aria-current");
  });
}

/** Marks a button as having nothing to do. `disabled` would drop the keyboard's focus. */
const setDisabled = (id, disabled) => byId(id).setAttribute("aria-disabled", String(disabled));

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const grouped = (number) => number.toLocaleString("en");

/** Reads what `packed` in rendering.py wrote. */
async function unpack(holder) {
  const text = atob(holder.textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}
