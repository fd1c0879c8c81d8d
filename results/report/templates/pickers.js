// Picking one entrant's line out of a chart, and one bot's section.

function pickLine(box, name = box.querySelector("select").value) {
  box.classList.toggle("picking", Boolean(name));
  for (const each of findAll(".series", box)) each.classList.toggle("picked", each.dataset.name === name);
}

on("change", ".progress", (box) => pickLine(box));
on("pointerover", ".progress", (box, event) => pickLine(box, around(event, ".series")?.dataset.name));
on("pointerout", ".progress", (box) => pickLine(box));
on("change", "#bot-picker", ({ value }) => showBot(value));

/** A big field's profiles by name, as HTML that the templates wrote and escaped. */
let profiles;

async function unpackProfiles(page) {
  const holder = page.querySelector("#packed-profiles");
  return holder && new Map(await unpack(holder));
}

async function loadProfiles() {
  const unpacked = profiles ?? (await unpackProfiles(document));
  profiles ??= unpacked;
}

/** Shows this bot, or else the first. The address then names it, since the first may change. */
function showBot(bot) {
  const has = (options) => [...options].some((each) => (each.dataset.name ?? each.value) === bot);
  if (bot && !profiles?.has(bot) && !has(findAll(".profile")) && has(filters.elements["bot"])) {
    location.replace(addressOf("matches", { bot })); // it has left the contest
    return;
  }
  if (profiles) {
    const fresh = element("div", {});
    fresh.innerHTML = profiles.get(bot) ?? profiles.values().next().value;
    redraw(byId("unpacked-profile"), fresh);
  }
  const sections = findAll("#bots .profile");
  const shown = sections.find((each) => each.dataset.name === bot) ?? sections[0];
  if (!shown) return;
  for (const each of sections) each.hidden = each !== shown;
  markCurrent(findAll("#bots .chips a"), (_, at) => sections[at] === shown);
  const picker = /** @type {HTMLSelectElement} */ (byId("bot-picker"));
  if (picker) picker.value = shown.dataset.name;
  rewriteAddress(addressOf("bots", { bot: shown.dataset.name }));
}
