// Drawing the card table. A scene is a match, a step with its table, and `viewer`: a seat, or null for all.

const sideClass = (match, team) => `side-${sideOf(match.number, team)}`;
const teamMark = (match, team) => element(`i.mark.${sideClass(match, team)}`, {});
const STAGE_NAMES = { auction: "Auction", trump: "Trump", calls: "Calls", result: "Result" };
/** A stage of a deal is one of those keys, or a trick's number. */
const stageName = (stage) => STAGE_NAMES[stage] ?? `Trick ${stage}`;
const sees = ({ viewer }, seat) => viewer === null || viewer === seat;

function knownTrump({ table, viewer }) {
  return viewer === null ? table.trump.find(Boolean) : table.trump[viewer];
}

function drawTable(scene) {
  const trump = knownTrump(scene);
  const trumpSuit = trump && splitCode(trump)[1];
  for (const seat of SEATS) drawSeat(scene, seat, trumpSuit);
  drawMiddle(scene, trumpSuit);
  drawTrump(scene, trump);
  fill(byId("sixes"), [0, 1].map((team) => sixes(scene, team)));
}

function drawSeat(scene, seat, trumpSuit) {
  const { match, step, table } = scene;
  const cards = table[`hand${seat}`].match(/../g) ?? [];
  const hand = sees(scene, seat)
    ? cards.map((card) => valued(cardFace(card, trumpSuit), step.habit?.values))
    : Array.from({ length: cards.length + table.seems_a_card_longer.includes(seat) }, cardBack);
  const box = fill(byId(`seat-${seat}`),
    element("div.hand", {}, hand),
    element("div.plate", {},
      element("div.player", {},
        teamMark(match, seat % 2),
        fitted(match.seats[seat]),
        element("small", {}, element("span", {}, "seat "), seat)),
      table.declarer === seat && element("span.role.contract", {},
        table.trick ? `${table.count.own} of ${table.count.target}` : table.contract),
      table.roles[seat].map((role) => element("span.role", {}, role))));
  box.classList.toggle("acting", step.seat === seat);
  box.classList.toggle("valued", step.seat === seat && cards.some((card) => step.habit?.values.some(([action]) => action === card)));
  box.classList.toggle("out", table.sits_out === seat);
}

/** Puts its value on a card, if it is among a decision's `values`. */
function valued(card, values = []) {
  const [, , value, mark] = values.find(([action]) => action === card.dataset.card) ?? [];
  if (!value) return card;
  card.setAttribute("aria-label", `${spoken(card.dataset.card)}, ${value} ${mark}`.trim());
  card.append(element(`span.value.${mark}`, {}, value));
  return card;
}

function drawMiddle({ step, table }, trumpSuit) {
  if (table.stage === "auction") {
    const latest = [...new Map(table.auction)];
    fill(byId("trick"), latest.map(([seat, call]) =>
      element(`div.call.from-${seat}.${call === "pass" ? "passed" : ""}`, {}, call)));
    return;
  }
  const plays = table.trick.match(/.../g) ?? [];
  fill(byId("trick"), plays.map((play, at) => {
    const seat = Number(play[0]);
    const fate = table.taker === null ? "" : table.taker === seat ? "taker" : "beaten";
    const fresh = step.table.trick && !step.fault && at === plays.length - 1 ? "fresh" : "";
    return element(`div.from-${seat}.${fate}.${fresh}`, {}, cardFace(play.slice(1), trumpSuit));
  }));
}

function drawTrump({ table }, trump) {
  const lies = table.trump_lies;
  byId("trump").className = lies ?? "none";
  fill(byId("trump-face"), lies === "up" && cardFace(trump));
  fill(byId("trump-note"),
    element("b", {}, "Trump"),
    element("span", {}, { up: "revealed", down: "face down" }[lies] ?? (["auction", "trump"].includes(table.stage) ? "not set" : "none")),
    lies === "down" && trump && element("span", {}, inlineCard(trump)));
}

function sixes({ match, table }, team) {
  const six = (suit, showing) =>
    element(`span.six.${inkOf(suit)}.${showing > 0 ? "" : "idle"}`, { "aria-hidden": "true" },
      [1, 2, 3, 4, 5, 6].map((pip) => suitShape(suit, pip <= showing ? "showing" : "covered")));
  const [red, black] = team ? "DC" : "HS";
  return element("div.tally", {},
    six(red, table.pips[team]),
    six(black, -table.pips[team]),
    element("div", {},
      element("span.team", {}, teamMark(match, team), fitted(match.teams[team])),
      element("strong", {}, table.score[team])));
}
