// Which entries the chosen filters leave. Nothing here touches the document.

const MOST_PERIODS = 60;

/** For each kind of filter, the values that an entry has. */
const FACETS = {
  places: (card) => [card.place],
  marks: (card) => card.marks,
  tags: (card) => card.foldedTags,
  periods: (card) => (card.period ? [card.period] : []),
};

/** The stored cards with every key present and what filtering needs, by the reader's calendar. */
function prepared(stored) {
  const lists = { tags: [], files: [], cues: [], triggers: [], flags: [], notices: [], moves: [] };
  const cards = stored.map((each) => {
    const card = { ts: "", body: "", counts: {}, ...lists, ...each };
    const marks = {
      Stale: card.flags.length,
      Pinned: card.pinned,
      Rules: card.rule,
      "With triggers": card.triggers.length,
      "Told again": card.counts.told_again,
      "From the team": card.team,
    };
    card.marks = Object.keys(marks).filter((name) => marks[name]);
    card.foldedTags = [...new Set(card.tags.map((tag) => tag.toLowerCase()))];
    card.day = localDay(card.ts);
    return card;
  });
  return cards.sort((one, other) => (one.day < other.day) - (one.day > other.day));
}

/** Every day, month or year from the oldest entry to the newest. Gives each card its `period`. */
function periodsOf(cards) {
  const dated = cards.filter((card) => card.day);
  if (!dated.length) return [];
  const [first, last] = [dated.at(-1).day, dated[0].day];
  const days = (Date.parse(last) - Date.parse(first)) / 86400e3;
  const unit = days < MOST_PERIODS ? "Date" : days < MOST_PERIODS * 30 ? "Month" : "FullYear";
  const length = { Date: 10, Month: 7, FullYear: 4 }[unit];
  for (const card of dated) card.period = card.day.slice(0, length);
  const periods = [first.slice(0, length)];
  const moment = new Date(periods[0]); // Only to count in: the days are local already.
  while (periods.at(-1) < last.slice(0, length)) {
    moment[`setUTC${unit}`](moment[`getUTC${unit}`]() + 1);
    periods.push(moment.toISOString().slice(0, length));
  }
  // One mistyped year would otherwise flatten the whole timeline.
  const used = new Set(dated.map((card) => card.period));
  return periods.length > 2 * MOST_PERIODS ? periods.filter((each) => used.has(each)) : periods;
}

/** The cards that have every chosen value, leaving the facet `except` aside. */
function filtered(cards, chosen, except) {
  const wanted = Object.entries(chosen)
    .filter(([facet]) => facet !== except)
    .flatMap(([facet, values]) => [...values].map((value) => [FACETS[facet], value]));
  return cards.filter((card) => wanted.every(([valuesOf, value]) => valuesOf(card).includes(value)));
}

function tally(cards, facet) {
  const amounts = new Map();
  for (const card of cards) {
    for (const value of FACETS[facet](card)) amounts.set(value, (amounts.get(value) ?? 0) + 1);
  }
  return amounts;
}

function commonestFirst(amounts) {
  return [...amounts.keys()].sort((one, other) => amounts.get(other) - amounts.get(one));
}
