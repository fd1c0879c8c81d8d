// Picking one entrant's line out of a chart, and one bot's section.

for (const box of findAll(".progress")) {
  const picker = box.querySelector("select");
  const pick = (name) => {
    box.classList.toggle("picking", Boolean(name));
    for (const each of findAll(".series", box)) {
      each.classList.toggle("picked", each.dataset.name === name);
    }
  };
  picker.addEventListener("change", () => pick(picker.value));
  const chart = box.querySelector("figure");
  chart.addEventListener("pointerover", (event) => pick(around(event, ".series")?.dataset.name ?? picker.value));
  chart.addEventListener("pointerleave", () => pick(picker.value));
}

const botPicker = /** @type {HTMLSelectElement} */ (byId("bot-picker"));
botPicker?.addEventListener("change", () => {
  rewriteAddress(addressOf("bots", { bot: botPicker.value }));
  showBot(botPicker.value);
});

/** A big field's profiles by name, as HTML that the templates wrote and escaped, and the one on the page. */
let profiles, unpacked;

async function showBot(bot) {
  if (byId("packed-profiles")) {
    profiles ??= unpack(byId("packed-profiles")).then((each) => new Map(each));
    const all = await profiles;
    const html = all.get(bot) ?? all.values().next().value;
    if (html !== unpacked) byId("unpacked-profile").innerHTML = unpacked = html; // or Back would close its folds
  }
  const sections = findAll("#bots .profile");
  const shown = sections.find((each) => each.dataset.name === bot) ?? sections[0];
  for (const each of sections) each.hidden = each !== shown;
  markCurrent(findAll("#bots .chips a"), (_, at) => sections[at] === shown);
  if (botPicker) botPicker.value = shown.dataset.name;
}
