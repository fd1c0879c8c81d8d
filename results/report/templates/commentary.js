// What is written beside the card table.

const subject = (match, team, name) => element("span.subject", {}, teamMark(match, team), element("bdi", {}, name));

/** A sentence from replays.py, with its seat or team put in front as the subject. */
function sentence(match, { seat = null, team = null }, words) {
  const who = seat !== null ? subject(match, seat % 2, match.seats[seat]) : team !== null && subject(match, team, match.teams[team]);
  return [who, who && " ", withCards(words)];
}

/** What this viewer hears of a step. */
const heard = (scene, step) => (sees(scene, step.seat) ? step.say : (step.overheard ?? step.say));

function drawCommentary(scene) {
  drawMove(scene);
  drawCount(scene);
  drawAuction(scene);
}

function drawMove(scene) {
  const { match, step, table, deal } = scene;
  const open = sees(scene, step.seat);
  const where = [`Deal ${deal}`, stageName(table.stage), "seat" in step && `seat ${step.seat}`];
  const taken = step.table.trick && table.taker !== null;
  fill(byId("move"),
    element("h3", {}, where.filter(Boolean).join(" · ")),
    element("p", {}, sentence(match, step, heard(scene, step)),
      taken && (table.taker === step.seat ? ", and takes the trick" : `, and seat ${table.taker} takes the trick`)),
    scene.instead && element("p", { id: "instead" }, element("strong", {}, "The first difference."), " In the mirrored deal, ", sentence(match.mirror, scene.instead, scene.instead.say)),
    step.seventh && sees(scene, step.seventh[0]) && element("p.aside", {}, withCards(step.seventh[1])),
    scene.last && element("p", { id: "final" }, "Match over: ", sentence(match, { team: match.winner }, match.ending)));
  const quoted = [...(step.fault ?? []), ...("info" in step ? [["Its info", step.info]] : [])];
  fill(byId("move-details"), open && [
    step.habit && habitDetails(step.habit),
    step.how && element("p", {}, step.legal ? [`Chosen in ${step.how} from `, withCards(step.legal)] : step.how),
    quoted.length > 0 && element("dl.evidence", {}, quoted.map(([title, text, isLog]) =>
      [element("dt", {}, title), element("dd", {}, element(isLog ? "pre.tail" : "pre", { tabindex: 0 }, text))])),
  ]);
}

function habitDetails({ rank, text, values }) {
  return [
    element("ul.values", { "aria-label": "The value of each action" }, values.map(([, words, value, mark]) =>
      element(`li.${mark}`, {}, element("span", {}, withCards(words)), " ", element("b", {}, value), mark && [" ", element("small", {}, mark)]))),
    element("p", {}, "Game points for its team, by expert's estimate from what the seat could see."),
    element("p.habit", {}, element("strong", {}, `Habit ${rank}. `), text),
  ];
}

function drawCount({ match, table: { count, declarer, contract } }) {
  if (!count) {
    fill(byId("count"), element("h3", {}, "Contract"), element("p.quiet", {}, "No bid has been made."));
    return;
  }
  const team = declarer % 2;
  const share = (amount) => `${Math.min(100, (100 * amount) / count.total)}%`;
  const bar = (own, amount) => element(`i.${sideClass(match, own)}`, { style: `width:${share(amount)}` });
  fill(byId("count"),
    element("h3", {}, "Contract"),
    element("p", {}, subject(match, team, match.teams[team]), ": ", contract),
    element("div.race", { "aria-hidden": "true" },
      bar(team, count.own),
      bar(1 - team, count.other),
      element("s", { style: `left:${share(count.target)}` }, element("span", {}, count.target))),
    element("div.sides", {},
      element("span", { id: "own-count" }, element("strong", {}, count.own), ` of ${count.target} ${count.unit}`),
      element("span", {}, "defenders ", element("strong", { id: "other-count" }, count.other))));
}

/** Draws a column for each seat, from the first to speak, and a new line for each round of calls. */
function drawAuction({ match, table: { auction }, first }) {
  const order = SEATS.map((step) => (first + step) % 4);
  let line = 2;
  let column = -1;
  fill(byId("auction"),
    order.map((seat) => element("small", {}, teamMark(match, seat % 2), ` seat ${seat}`)),
    auction.map(([seat, call]) => {
      if (order.indexOf(seat) <= column) line++;
      column = order.indexOf(seat);
      return element(call === "pass" ? "span.quiet" : "span.strong", { style: `grid-area:${line}/${column + 1}` },
        element("span.unseen", {}, `seat ${seat} `), call);
    }));
}
