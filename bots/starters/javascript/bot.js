// A Twenty-Nine bot. Improve `choose`, then try it with: twentynine run ladder.yaml
// Cards are written rank then suit, such as "JH". Stdout is for replies: log with console.error.

import { createInterface } from "node:readline";

/** Return one of `legal`. `view` has all that this seat knows. */
function choose({ phase, legal, view }) {
  const length = (suit) => view.hand.filter((card) => card[1] === suit).length;
  const longest = [..."CDHS"].sort((a, b) => length(b) - length(a))[0];

  if (phase === "bid") {
    // legal is "pass", then the bids from the lowest up.
    const jacks = view.hand.filter((card) => card[0] === "J").length;
    return Number(legal[1]) <= 13 + length(longest) + jacks ? legal[1] : "pass";
  }
  // legal has suits or, under some rules, cards.
  if (phase === "trump") return legal.find((action) => action.endsWith(longest));
  if (phase === "marriage") return "marriage";
  if (phase !== "play") return "pass"; // double, redouble or single_hand

  // Under some rules, a deal in which nobody asks for trump is cancelled.
  if (legal.includes("reveal")) return "reveal";
  // Take the trick with the highest card that can, or else throw the lowest.
  const highFirst = [...legal].sort((a, b) => strength(b) - strength(a));
  return highFirst.find((card) => takesTrick(card, view)) ?? highFirst.at(-1);
}

/** Within a suit: 7 for the jack, down to 0 for the seven. */
function strength(card) {
  return "78QKTA9J".indexOf(card[0]);
}

/** Whether `card` beats every card in the trick so far. */
function takesTrick(card, view) {
  const played = view.trick.cards;
  const trump = view.reveal ? view.trump : null; // it has no force until the reveal
  const power = (c) => strength(c) + (c[1] === trump ? 16 : c[1] === played[0][1] ? 8 : 0);
  return played.every((other) => power(card) > power(other));
}

// The wire: a message with an `id` wants one reply line, and the others are notices.
for await (const line of createInterface({ input: process.stdin })) {
  const message = JSON.parse(line);
  if (message.id === undefined) continue;
  const action = message.type === "act" ? choose(message) : undefined;
  console.log(JSON.stringify({ id: message.id, action }));
}
