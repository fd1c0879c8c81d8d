// Moving through a replay. `place` is a match, a deal from 1, whose view it is, and a step from 0.
// Steps are counted in that view, or a gap in their numbers would give a secret away.

const AUTOPLAY_MS = 800;
const mirrorLink = /** @type {HTMLAnchorElement} */ (byId("mirror"));
const differenceLink = /** @type {HTMLAnchorElement} */ (byId("to-difference"));
const positionLink = /** @type {HTMLAnchorElement} */ (byId("position"));
let place = null;
let autoplay = null;

async function loadPair(number) {
  const holder = packedPairs.get(pairOf(number));
  openedPairs.set(pairOf(number), holder);
  const row = matchList.number.findIndex((each) => pairOf(each) === pairOf(number)); // a shadow has none
  const sides = matchList.sides[matchList.pairing[row]], [, stage] = placingOf(row);
  const halves = await unpack(holder);
  halves.forEach((match, half) => {
    match.number = 2 * pairOf(number) - 1 + half;
    match.teams = [0, 1].map((team) => sides[sideOf(match.number, team)][0]);
    match.stage = stage;
    match.mirror = halves[1 - half];
  });
  return halves[1 - (number % 2)];
}

/** The deal's steps that the viewer knows of, each with its whole table and its place among all steps. */
function framesOf({ match, deal, viewer }) {
  let table = {};
  return match.deals[deal - 1].steps
    .map((step, among) => ({ among, step, table: (table = { ...table, ...step.table }) }))
    .filter(({ step }) => step.overheard !== "" || sees({ viewer }, step.seat))
    .map((frame, number) => ({ ...frame, number }));
}

const showsFault = (scene, step) => Boolean(step.fault) && sees(scene, step.seat);

/** The steps at which a deal and its mirror first part, as `own` and `other`, if the viewer may see them. */
function firstDifference({ match, deal, viewer }) {
  // A fault that the referee played on from is no choice.
  const choices = (half) => half.deals[deal - 1]?.steps.filter((step) => "seat" in step && !step.habit && !(step.fault && !step.overheard)) ?? [];
  const others = choices(match.mirror);
  const found = choices(match).map((own, at) => ({ own, other: others[at] })).find(({ own, other }) => other && own.say !== other.say);
  return found && sees({ viewer }, found.own.seat) ? found : null;
}

/** The step of the mirrored deal that is as far into the same stage, or else as far into the deal. */
function mirroredStep(frames, { number, step, table }) {
  if (step === firstDifference(place)?.own) return "difference";
  const inStage = (frame) => frame.table.stage === table.stage && !frame.step.habit;
  const theirs = framesOf({ ...place, match: place.match.mirror }).filter(inStage);
  return (theirs[frames.slice(0, number).filter(inStage).length] ?? theirs.at(-1))?.number ?? number;
}

/** Shows the same moment as another seat knew it, or with all cards for null. */
function setViewer(viewer) {
  const { among } = framesOf(place)[place.step];
  go({ viewer, step: framesOf({ ...place, viewer }).findLastIndex((frame) => frame.among <= among) });
}

async function showReplay(query) {
  const number = Number(query.match || place?.match.number || byId("theatre").dataset.featured);
  const embedded = Number.isInteger(number) && packedPairs.has(pairOf(number));
  byId("theatre").hidden = !embedded;
  byId("no-replay").hidden = embedded;
  if (!embedded) {
    place = null;
    explainAbsence(query.match && number);
    return;
  }
  if (!query.match && place) {
    go({});
    return;
  }
  const asked = location.hash;
  const match = await loadPair(number);
  if (location.hash !== asked) return;
  const firstFaulted = query.step === "fault" && 1 + match.deals.findIndex(({ steps }) => steps.some((step) => step.fault));
  const deal = clamp(parseInt(query.deal) || firstFaulted || 1, 1, match.deals.length);
  const viewer = /^[0-3]$/.test(query.seat) ? Number(query.seat) : null;
  const frames = framesOf({ match, deal, viewer });
  const differing = firstDifference({ match, deal, viewer })?.own;
  const step = query.step === "fault" ? frames.filter(({ step }) => step.fault)[(parseInt(query.fault) || 1) - 1]?.number
    : query.step === "difference" ? frames.find(({ step }) => step === differing)?.number
    : query.habit ? frames.find(({ step: { habit } }) => habit?.turn === Number(query.turn) && habit.rank === Number(query.habit))?.number
    : parseInt(query.step);
  place = { match, viewer };
  drawMatch(match);
  go({ deal, step: step || 0 });
}

function explainAbsence(number) {
  const isPlayed = isListed(pairOf(number));
  byId("no-replay").querySelector("p").textContent = !number ? byId("selection").textContent
    : isPlayed ? `Match ${number} was left out to keep this file small.` : `This report has no match ${number}${byId("edition") ? " yet" : ""}.`;
  const example = number || matchList.number[0];
  byId("remedy").hidden = number ? !isPlayed : !example;
  for (const command of findAll("#remedy pre")) command.textContent = command.textContent.replace(/\S+$/, example);
}

function drawMatch(match) {
  const title = match.shadow ? `Shadow of match ${match.mirror.number}` : `Match ${match.number}`;
  const others = addressOf("matches", { bot: match.teams[0], against: match.teams[1], stage: match.stage, unmixed: "yes" });
  fill(byId("match-title"), title, match.stage && [" ", element("small", {}, element("a", { href: others }, match.stage))]);
  const loser = match.teams[1 - match.winner];
  fill(byId("match-ending"), match.shadow
    ? "Each deal starts from the real match's score, with the seats swapped."
    : match.winner === null
    ? [subject(match, 0, match.teams[0]), " and ", subject(match, 1, match.teams[1]), ` ${match.ending}`]
    : [sentence(match, { team: match.winner }, match.ending), " against ", subject(match, 1 - match.winner, loser)]);
}

function drawDeals() {
  const { match } = place;
  fill(byId("deals"), match.deals.map(({ outcome, team, change, steps }, at) => {
    const faulted = steps.some((step) => showsFault(place, step));
    const scored = outcome === "made" || outcome === "failed";
    const title = `Deal ${at + 1}: ${scored ? `${match.teams[team]} ${outcome}, ${change}` : outcome}${faulted ? ", with a fault" : ""}`;
    return element("button", { type: "button", value: at + 1, title, "aria-label": title },
      element(faulted ? "small.alarm" : "small", {}, at + 1, faulted && " fault"),
      element("span", {}, scored ? [teamMark(match, team), change] : "–"));
  }));
}

function go(change) {
  const before = place;
  place = { ...place, ...change };
  const { match, deal, viewer } = place;
  const frames = framesOf(place);
  const frame = frames[clamp(place.step, 0, frames.length - 1)];
  const { number, step, table } = frame;
  place.step = number;
  const last = deal === match.deals.length && number === frames.at(-1).number;
  const difference = firstDifference(place);
  const instead = step === difference?.own && difference.other;
  const scene = { match, deal, step, table, viewer, last, instead, first: match.deals[deal - 1].eldest };
  drawTable(scene);
  drawCommentary(scene);
  if (before.deal !== deal || before.viewer !== viewer) drawDeal(frames);
  markCurrent(byId("stages").children, (button) => button.dataset.stage === String(table.stage));
  for (const button of byId("viewers").querySelectorAll("button")) button.setAttribute("aria-pressed", String(button.value === String(viewer ?? "")));
  for (const id of ["step-back", "trick-back"]) setDisabled(id, deal === 1 && number === 0);
  for (const id of ["step-on", "trick-on"]) setDisabled(id, last);
  if (last) setAutoplay(false);
  const mirrored = Math.min(deal, match.mirror.deals.length);
  mirrorLink.href = addressOf("replay", { match: match.mirror.number, deal: mirrored, step: mirrored === deal && mirroredStep(frames, frame), seat: viewer });
  differenceLink.href = addressOf("replay", { match: match.number, deal, step: "difference", seat: viewer });
  differenceLink.hidden = !difference;
  const address = addressOf("replay", { match: match.number, deal, step: number, seat: viewer });
  positionLink.href = address;
  positionLink.textContent = "Copy link";
  rewriteAddress(address);
}

function drawDeal(frames) {
  const { match: { mirror }, deal } = place;
  const strip = byId("deals");
  const hadFocus = strip.contains(document.activeElement);
  drawDeals();
  const chips = findAll("button", strip);
  const chip = chips[deal - 1];
  if (hadFocus) chip.focus({ preventScroll: true });
  markCurrent(chips, (each) => each === chip);
  for (const each of chips) each.tabIndex = each === chip ? 0 : -1;
  strip.scrollLeft = clamp(strip.scrollLeft, chip.offsetLeft + 2 * chip.offsetWidth - strip.clientWidth, chip.offsetLeft - chip.offsetWidth);
  fill(byId("stages"), stageEnds(frames).map(({ number, table: { stage } }) => {
    const faulted = frames.some(({ step, table }) => table.stage === stage && showsFault(place, step));
    const title = stageName(stage) + (faulted ? ", with a fault" : "");
    return element(faulted ? "button.faulted" : "button", { type: "button", value: number, "data-stage": stage, title, "aria-label": title },
      STAGE_NAMES[stage] ?? stage);
  }));
  const ending = mirror.deals[deal - 1]?.steps.at(-1);
  fill(byId("mirror-result"), ending
    ? sentence(mirror, ending, heard(place, ending))
    : `Match ${mirror.number} ended after deal ${mirror.deals.length}.`);
  mirrorLink.textContent = ending ? "Go to the mirrored deal" : "Go to its last deal";
}

/** The last frame of each stage. A jump lands there, with the whole trick on the table. */
function stageEnds(frames) {
  const told = frames.filter(({ step }) => step.overheard !== "");
  return told.filter(({ table }, at) => table.stage !== told[at + 1]?.table.stage);
}

/** Goes to the next or previous of these frames, or past the last of them into the next deal. */
function move(direction, frames) {
  const next = direction > 0
    ? frames.find(({ number }) => number > place.step)
    : frames.findLast(({ number }) => number < place.step);
  if (next) go({ step: next.number });
  else if (direction < 0 && place.step > 0) go({ step: 0 });
  else moveDeal(direction, direction > 0 ? 0 : Infinity);
}

function moveDeal(direction, step = 0) {
  if (place.match.deals[place.deal - 1 + direction]) go({ deal: place.deal + direction, step });
}

const moveStep = (direction) => move(direction, framesOf(place));
const moveTrick = (direction) => move(direction, stageEnds(framesOf(place)));

function setAutoplay(on) {
  clearInterval(autoplay);
  autoplay = on ? setInterval(() => moveStep(1), AUTOPLAY_MS) : null;
  byId("autoplay").setAttribute("aria-pressed", String(on));
}
