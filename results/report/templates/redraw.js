// Changing a part of the page into its newer form, node by node. Each part has a model: a copy as it
// was written. Only what differs from the model is touched, so focus, scrolling, open folds and
// whatever the scripts have changed stay as they are.

/** @type {WeakMap<Node, any>} */
const onPage = new WeakMap();
/** @type {WeakMap<Node, Node>} */
const models = new WeakMap();

function link(model, shown) {
  onPage.set(model, shown);
  for (let a = model.firstChild, b = shown.firstChild; a; a = a.nextSibling, b = b.nextSibling) link(a, b);
  return model;
}

/** The model of a part. It is made at the first call, which must come before a script changes the part. */
function modelOf(part) {
  if (!models.has(part)) models.set(part, link(part.cloneNode(true), part));
  return models.get(part);
}

/** Gives a part of the page the contents of `fresh`, an element that isn't on the page. */
function redraw(part, fresh) {
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  redrawChildren(modelOf(part), fresh);
  if (focused !== document.activeElement) focused.focus({ preventScroll: true }); // its row has moved
}

/** What a node is known by among its siblings. Text goes with the element that follows it. */
function keyOf(node) {
  if (!(node instanceof Element)) return `text ${node.nextElementSibling ? keyOf(node.nextElementSibling) : ""}`;
  const title = node.matches(".panel, details") && node.querySelector("h2, h3, summary");
  const data = Object.values(/** @type {HTMLElement} */ (node).dataset).join();
  return `${node.nodeName} ${node.id || data || node.getAttribute("value") || title?.textContent || ""}`;
}

function redrawChildren(model, fresh) {
  const spare = new Map([...model.childNodes].map((node) => [keyOf(node), []]));
  for (const node of model.childNodes) spare.get(keyOf(node)).push(node);
  const matched = [...fresh.childNodes].map((node) => [spare.get(keyOf(node))?.shift(), node]);
  for (const node of [...spare.values()].flat()) for (const each of [onPage.get(node), node]) each.remove();
  let next = model.firstChild;
  for (const [old, node] of matched) {
    if (!old) link(node, node.cloneNode(true));
    else if (!old.isEqualNode(node)) redrawNode(old, node);
    if (old === next) next = next.nextSibling;
    else {
      onPage.get(model).insertBefore(onPage.get(old ?? node), next && onPage.get(next));
      model.insertBefore(old ?? node, next);
    }
  }
}

function redrawNode(model, fresh) {
  const shown = onPage.get(model);
  if (!(model instanceof Element)) {
    shown.data = model.data = fresh.data;
    return;
  }
  for (const name of new Set([...model.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (value === model.getAttribute(name) || name === "open") continue;
    if (name === "class") {
      shown.classList.remove(...model.classList);
      shown.classList.add(...fresh.classList);
    }
    for (const each of name === "class" ? [model] : [model, shown]) {
      if (value === null) each.removeAttribute(name);
      else each.setAttribute(name, value);
    }
  }
  redrawChildren(model, fresh);
}

/** Where the reader is: the row or fold that is in use, and then each landmark on the screen, with its height. */
function readersPlace() {
  const landmarks = "tbody, .tie, .heading, .tiles, .reasons, details, figure, li";
  const marks = [...findAll(":is(tr, details):is(:hover, :focus-within)"), ...findAll(`.view:not([hidden]) :is(${landmarks})`)]
    .map((mark) => ({ mark, box: mark.getBoundingClientRect() }))
    .filter(({ box }) => scrollY > 0 && box.bottom > 0 && box.top < innerHeight);
  return { top: scrollY, marks };
}

function putBack({ top, marks }) {
  const kept = marks.find(({ mark }) => mark.getClientRects().length);
  const wanted = kept ? kept.mark.getBoundingClientRect().top + scrollY - kept.box.top : top;
  if (Math.abs(wanted - scrollY) >= 1) scrollTo(0, wanted);
}
