// The list of matches. All are held as columns, and only a page of them is in the document.

const PAGE = 40;
const SEATS = [0, 1, 2, 3];
const filters = /** @type {HTMLFormElement} */ (byId("filters"));
const pairOf = (match) => Math.ceil(match / 2);
const mirrorOf = (match) => (match % 2 ? match + 1 : match - 1);
/** Which of a pairing's two entrants, 0 or 1, is this team in this match: `side_of` in store/models.py. */
const sideOf = (match, team) => (match + team + 1) % 2;
/** The element that holds each pair's replay. Those that were opened stay, though a later edition may choose others. */
let packedPairs;
const openedPairs = new Map();
let matchList;
let listPage = 1;
/** The filters that the list last had, and the order in which it showed their matches. */
let listed = { address: "", order: new Map() };

const isListed = (pair) => matchList.number.some((each) => pairOf(each) === pair);

function findPackedPairs() {
  packedPairs = new Map([...openedPairs].filter(([pair]) => isListed(pair)));
  for (const each of findAll("[data-pair]")) packedPairs.set(Number(each.dataset.pair), each);
}

async function unpackMatches(page) {
  const list = await unpack(page.querySelector("#match-list"));
  let number = 0;
  list.number = list.gap.map((gap) => (number += gap));
  return list;
}

async function loadMatches() {
  const unpacked = matchList ?? (await unpackMatches(document));
  matchList ??= unpacked;
  if (!packedPairs) findPackedPairs();
}

/** A row's stage, and its title, which names the round too. Both are empty outside a contest's stages. */
const placingOf = (row) => matchList.placings[matchList.placing[row]];

/** A name for a box that may be too narrow. Each of its parts, from wording.py, is shortened by itself. */
function fitted(name) {
  if (!Object.hasOwn(matchList.name_parts, name)) return element("bdi.name", { title: name }, name);
  return element("bdi.name.split", { title: name }, matchList.name_parts[name].map((part) => element("span", {}, part)));
}

/** The names of team 0 or 1 in this row: the entrant's, then its two bots'. */
const namesIn = (row, team) => matchList.sides[matchList.pairing[row]][sideOf(matchList.number[row], team)];
const teamIn = (row, team) => namesIn(row, team)[0];

/** The seats that a bot or a team had, as `seats_of` in records/model.py. `unmixed` leaves out a bot's teams. */
function seatsOf(row, name, unmixed) {
  return SEATS.filter((seat) => {
    const names = namesIn(row, seat % 2);
    return names[0] === name || (!unmixed && names[1 + (seat >> 1)] === name);
  });
}

/** The seats that the filters on results and faults are about, or none if the match isn't wanted. */
function chosenSeats(row, { bot, against, unmixed }) {
  const own = bot ? seatsOf(row, bot, unmixed) : SEATS;
  if (!against) return own;
  const theirs = seatsOf(row, against, unmixed);
  return own.filter((seat) => theirs.some((other) => other % 2 !== seat % 2));
}

/** A shadow table has no result of its own, unless it was forfeited. */
const hasResult = (row) => matchList.aside[row] !== "shadow" || matchList.end[row] === "forfeit";

/** Whether a match passes the filters. With a bot chosen, results and faults are that bot's. */
function passes(row, wanted) {
  const { bot, stage, result, fault, number, replay } = wanted;
  const { winner, end, aside } = matchList;
  const match = matchList.number[row];
  if (number && match !== Number(number.replaceAll(",", ""))) return false;
  if (aside[row] && !fault && !number) return false;
  if (stage && !placingOf(row).includes(stage)) return false;
  if (result && !hasResult(row)) return false;
  if (replay && !packedPairs.has(pairOf(match))) return false;
  const seats = chosenSeats(row, wanted);
  if (!seats.length) return false;

  if (result === "won" && !seats.some((seat) => seat % 2 === winner[row])) return false;
  if (result === "lost" && (winner[row] === null || seats.every((seat) => seat % 2 === winner[row]))) return false;
  if (result === "drawn" && winner[row] !== null) return false;
  if (result === "forfeit" && end[row] !== "forfeit") return false;
  if (result === "swept" && (winner[row] === null || winner[row + mirrorOf(match) - match] !== 1 - winner[row])) return false;

  if (!fault) return true;
  const kinds = kindsOfFault(row, bot ? seats : SEATS);
  return fault === "any" || fault === "none" ? kinds.length > 0 === (fault === "any") : kinds.includes(fault);
}

function kindsOfFault(row, seats) {
  return [...new Set(matchList.faults[row]?.filter(([seat]) => seats.includes(seat)).map(([, kind]) => kind))];
}

function matchRow(row, before, wanted, deciding) {
  const { number, winner, end, deals, score0, score1, aside } = matchList;
  const match = number[row];
  // An entrant stays on one side through a pair, and the chosen bot is on the left.
  const left = wanted.bot ? chosenSeats(row, wanted)[0] % 2 : sideOf(match, 0);
  const won = (team) => (hasResult(row) && winner[row] === team ? "won" : "");
  const score = (team) => element(`span.${won(team)}`, {}, String((team ? score1 : score0)[row]).replace("-", "−"));
  const name = (team, place) =>
    element(`td.${place}.${won(team)}`, {},
      fitted(teamIn(row, team)),
      won(team) && element("span.unseen", {}, " won"),
      kindsOfFault(row, [team, team + 2]).map((kind) => [" ", element("span.tag.alarm", {}, kind)]));
  const mirrorRow = row + mirrorOf(match) - match;
  const notes = [
    match === deciding && "decided the tie",
    aside[row],
    aside[mirrorRow] === "shadow" && number[mirrorRow] === mirrorOf(match) && "shadow fault",
    hasResult(row) && [winner[row] === null && "drawn", { forfeit: "forfeit", max_deals: "at the limit on deals" }[end[row]]],
  ].flat().filter(Boolean);
  const brief = [`${deals[row]} deal${deals[row] === 1 ? "" : "s"}`, notes[0]?.replace(" on deals", "")].filter(Boolean).map((each) => element("small.narrow", {}, each));
  const href = addressOf("replay", { match, step: wanted.fault && wanted.fault !== "none" && "fault" });
  const link = packedPairs.has(pairOf(match))
    ? element("a", { href, "aria-label": `Replay match ${match}` }, "Replay")
    : element("a.quiet", { href, "aria-label": `How to get a replay of match ${match}` }, "Get it");
  return element(number[before] === mirrorOf(match) ? "tr.mirrored" : "tr", { id: `match-${match}`, ...(match === place?.match.number && { "aria-current": true }) },
    element("td.figure.quiet", {}, match),
    name(left, "home"),
    element("td.score", {}, hasResult(row) && [score(left), score(1 - left)], brief),
    name(1 - left, ""),
    element("td.figure.wide.quiet", {}, deals[row]),
    element("td.wide.quiet", {}, notes.join(", ")),
    element("td.figure", {}, link));
}

/** A row that names the stage and round, above the first of their matches. */
function stageRow(row, before) {
  const title = placingOf(row)[1];
  const isFirst = filters.elements["stage"] && (before === undefined || placingOf(before)[1] !== title);
  return isFirst && element("tr.placing", {}, element("th", { colspan: 4 }, title || "in no stage"));
}

/** The rows that pass. A later edition's come after those on show, so that none of those moves. */
function wantedRows(wanted) {
  const { number } = matchList, address = addressOf("matches", wanted);
  const rows = [];
  for (let row = 0; row < number.length; row++) if (passes(row, wanted)) rows.push(row);
  if (!byId("edition")) return rows;
  const order = address === listed.address ? listed.order : new Map();
  for (const row of rows) if (!order.has(number[row])) order.set(number[row], order.size);
  listed = { address, order };
  return rows.sort((a, b) => order.get(number[a]) - order.get(number[b]));
}

/** Shows the result of the tie that the filters pick out, if any, and returns its deciding match. */
function showTie(wanted) {
  const { stage, bot, against } = wanted;
  const keys = [[stage, bot, against].join("\n"), [stage, against, bot].join("\n")];
  for (const each of findAll("[data-tie]")) each.classList.toggle("picked", keys.includes(each.dataset.tie));
  return Number(findAll("[data-tie].picked [data-deciding]")[0]?.dataset.deciding);
}

function listMatches(page) {
  const wanted = Object.fromEntries(new FormData(filters));
  const rows = wantedRows(wanted), deciding = showTie(wanted);
  const pages = Math.max(1, Math.ceil(rows.length / PAGE));
  listPage = clamp(page, 1, pages);
  const first = (listPage - 1) * PAGE;
  const shown = rows.slice(first, first + PAGE);
  const drawn = shown.map((row, at) => [stageRow(row, shown[at - 1]), matchRow(row, shown[at - 1], wanted, deciding)]);
  redraw(byId("match-rows"), element("tbody", {}, drawn));
  byId("match-count").textContent = rows.length
    ? `${grouped(first + 1)} to ${grouped(first + shown.length)} of ${grouped(rows.length)}`
    : matchList.number.length ? "No match passes these filters." : "No match has finished yet.";
  setDisabled("earlier-page", listPage === 1);
  setDisabled("later-page", listPage === pages);
  rewriteAddress(addressOf("matches", { ...wanted, page: listPage > 1 && listPage }));
}

function turnPage(direction) {
  const before = listPage;
  listMatches(before + direction);
  if (listPage !== before) byId("match-rows").parentElement.scrollIntoView();
}

function showMatches(query) {
  for (const input of filters.querySelectorAll("input")) {
    if (input.type === "checkbox") input.checked = Boolean(query[input.name]);
    else input.value = query[input.name] ?? "";
  }
  for (const select of filters.querySelectorAll("select")) {
    select.value = query[select.name] ?? "";
    if (select.selectedIndex < 0) select.value = "";
  }
  listMatches(parseInt(query.page) || 1);
}

filters.addEventListener("input", () => listMatches(1));
filters.addEventListener("submit", (event) => event.preventDefault());
byId("earlier-page").addEventListener("click", () => turnPage(-1));
byId("later-page").addEventListener("click", () => turnPage(1));
