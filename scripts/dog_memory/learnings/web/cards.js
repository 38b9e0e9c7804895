// One entry in the list. Its inside is built when it is first opened.

const FLAG_WORDS = { changed: "file changed", moved: "file moved", missing: "file gone" };
const COUNT_WORDS = { recalled: "recalled", held: "held", overruled: "overruled", told_again: "told again" };
const OPENING_LENGTH = 320;

function cardNode(card, found) {
  const time = Object.assign(element("time", "", card.day), { dateTime: card.ts });
  const heading = element("span", "heading", element("span", "title", prose(card.title, found)), time);
  const opening = card.body.trim() !== card.title && openingOf(card.body, found);
  const triggers = card.triggers.map((sentence) => element("span", "trigger", prose(sentence, found)));
  const summary = element("summary", "", heading, opening, ...triggers, labelsOf(card, found));
  const node = element("details", "card", summary);
  node.tabIndex = -1; // A click anywhere in it makes it the card that the arrow keys go on from.
  summary.addEventListener("click", () => node.append(insideOf(card, found)), { once: true });
  return node;
}

/** The prose that starts the body, or the part around the first word that was found. */
function openingOf(body, found) {
  const stretches = stretchesOf(body);
  const shown = found ? stretches : stretches.sort((one, other) => one.isCode - other.isCode).slice(0, 1);
  const text = shown.map((each) => (each.isCode ? each.text : withoutLinks(each.text))).join(" ");
  const at = found ? text.search(found) : 0;
  const start = at > OPENING_LENGTH / 2 ? at - 40 : 0;
  const part = text.slice(start, start + OPENING_LENGTH);
  const opening = element("span", "opening", start && "…", prose(part, found));
  // An address may be cut here, and a click is meant to open the card.
  for (const link of opening.querySelectorAll("a")) link.replaceWith(...link.childNodes);
  return text && opening;
}

/** The page hears its click. */
function filterButton(facet, value, className, ...children) {
  const node = element("button", className, ...children);
  Object.assign(node, { type: "button", name: facet, value, title: `Filter by ${value}` });
  return node;
}

function countsOf(card) {
  const events = Object.keys(COUNT_WORDS).filter((event) => card.counts[event]);
  return events.map((event) => `${COUNT_WORDS[event]} ${counted(card.counts[event], "time", "times")}`);
}

function labelsOf(card, found) {
  const filters = [
    filterButton("places", card.place, "badge", card.place),
    ...card.tags.slice(0, 8).map((tag) => filterButton("tags", tag.toLowerCase(), "", marked(`#${tag}`, found))),
  ];
  for (const each of filters) each.tabIndex = -1; // Tab goes from card to card.
  return element(
    "span",
    "labels",
    ...card.flags.map((flag) => element("span", "badge stale", FLAG_WORDS[flag])),
    card.pinned && element("span", "badge strong", "pinned"),
    card.rule && element("span", "badge strong", "rule"),
    card.team && element("span", "badge strong", card.team),
    ...filters,
    countsOf(card).length && element("span", "counts", countsOf(card).join(" · ")),
  );
}

function insideOf(card, found) {
  const tags = card.tags.flatMap((tag) => [", ", filterButton("tags", tag.toLowerCase(), "", marked(tag, found))]);
  const facts = [
    ["Files", card.files.join(", ")],
    ["Cues", card.cues.join(" · ")],
    ["Category", card.category],
    ["Saved", card.ts.includes("T") && new Date(card.ts).toLocaleString()],
    ["Commit", card.commit],
    ["Id", card.id],
  ];
  const row = (name, ...content) => [element("dt", "", name), element("dd", "", ...content)];
  const rows = facts.flatMap(([name, text]) => (text ? row(name, marked(text, found)) : []));
  return element(
    "div",
    "inside",
    ...card.notices.map((notice) => element("p", "notice", notice)),
    ...blocks(card.body, found),
    card.flags.length && repairsOf(card, data.launcher),
    element("dl", "", ...(tags.length ? row("Tags", ...tags.slice(1)) : []), ...rows),
  );
}
