// Draws the page and answers the user. The list grows as it is scrolled, so its size never matters.

const CARDS_AT_A_TIME = 40;
const TAGS_AT_FIRST = 24;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const cards = prepared(data.cards);
const periods = periodsOf(cards);
const places = commonestFirst(tally(cards, "places"));
const marks = commonestFirst(tally(cards, "marks"));
const chosen = { places: new Set(), marks: new Set(), tags: new Set(), periods: new Set() };
const index = new Index(cards, data.lexicon);
let found = null;
let shown = [];
let drawn = 0;
let mostTags = TAGS_AT_FIRST;
let isTyping = false;

function update() {
  const results = index.search(byId("search").value);
  found = results.found;
  shown = filtered(results.cards, chosen);
  drawChoices("places", places, tally(filtered(results.cards, chosen, "places"), "places"));
  drawChoices("marks", marks, tally(shown, "marks"));
  drawTags();
  drawTimeline(tally(filtered(results.cards, chosen, "periods"), "periods"));
  drawStatus();
  byId("list").replaceChildren();
  drawn = 0;
  drawMore();
  scrollTo(0, 0);
}

/** Keeps the search and the filters in the address, as a new step for Back if `isStep`. */
function remember(isStep) {
  const state = new URLSearchParams(byId("search").value ? { q: byId("search").value } : {});
  for (const [facet, values] of Object.entries(chosen)) {
    for (const value of values) state.append(facet, value);
  }
  if (location.hash.slice(1) === `${state}`) return;
  setTimeout(remember, 2000); // A browser drops changes of address that come too quickly.
  history[isStep ? "pushState" : "replaceState"](null, "", `#${state}`);
}

function restore() {
  const state = new URLSearchParams(location.hash.slice(1));
  byId("search").value = state.get("q") ?? "";
  for (const facet of Object.keys(chosen)) chosen[facet] = new Set(state.getAll(facet));
  isTyping = false;
  update();
}

/** All the keystrokes of one search are one step for Back, and any other change is one too. */
function change({ byTyping = false } = {}) {
  update();
  const isStep = !(byTyping && isTyping) || !byId("search").value;
  isTyping = byTyping;
  remember(isStep);
}

function drawTags() {
  const amounts = tally(shown, "tags");
  const wanted = fold(byId("find-tag").value.trim()).replace(/^#/, "");
  const fitting = commonestFirst(amounts).filter((tag) => !wanted || fold(tag).includes(wanted));
  const exact = amounts.has(wanted) ? [wanted] : [];
  drawChoices("tags", [...new Set([...chosen.tags, ...exact, ...fitting.slice(0, mostTags)])], amounts);
  byId("find-tag").hidden = !wanted && amounts.size <= TAGS_AT_FIRST;
  byId("more-tags").hidden = fitting.length <= mostTags;
  byId("more-tags").textContent = counted(fitting.length - mostTags, "more tag", "more tags");
}

function drawChoices(facet, values, amounts) {
  const buttons = values.map((value) => {
    const amount = element("span", "amount", NUMBERS.format(amounts.get(value) ?? 0));
    return choice(facet, value, value, element("span", "name", value), amount);
  });
  byId(facet).replaceChildren(...buttons);
  byId(`${facet}-heading`).hidden = !values.length;
}

function drawTimeline(amounts) {
  const highest = Math.max(1, ...amounts.values());
  const bars = periods.map((period) => {
    const amount = amounts.get(period) ?? 0;
    const label = `${spelledDate(period)}: ${counted(amount, "entry", "entries")}`;
    const bar = choice("periods", period, label);
    bar.setAttribute("aria-label", label);
    bar.style.setProperty("--height", `${amount && Math.max(5, (100 * amount) / highest)}%`);
    bar.disabled = !amount && !chosen.periods.has(period);
    return bar;
  });
  byId("periods").replaceChildren(...bars);
}

function choice(facet, value, label, ...children) {
  const node = filterButton(facet, value, "", ...children);
  node.title = label;
  node.setAttribute("aria-pressed", chosen[facet].has(value));
  return node;
}

function onClick(event) {
  const { name: facet, value } = event.target.closest("button[name]") ?? {};
  if (!facet) return;
  event.preventDefault();
  const values = chosen[facet];
  const isOnCard = event.target.closest(".card");
  const group = isOnCard ? byId("chosen") : event.target.closest("[role=group]");
  if (isOnCard || !values.delete(value)) {
    if (facet === "places" || facet === "periods") values.clear();
    values.add(value);
  }
  change();
  [...group.children].find((node) => node.name === facet && node.value === value)?.focus();
}

function drawStatus() {
  const inUse = Object.entries(chosen).flatMap(([facet, values]) =>
    [...values].map((value) => {
      const name = { tags: `#${value}`, periods: spelledDate(value) }[facet] ?? value;
      return choice(facet, value, `Remove the filter ${name}`, element("span", "name", name), "×");
    }),
  );
  byId("chosen").replaceChildren(...inUse);
  byId("filter-count").textContent = inUse.length;
  byId("filter-count").hidden = !inUse.length;
  const isNarrowed = byId("search").value.trim() || inUse.length;
  const part = isNarrowed ? `${NUMBERS.format(shown.length)} of ` : "";
  byId("count").textContent = part + counted(cards.length, "entry", "entries");
  byId("clear").hidden = !isNarrowed;
  byId("empty").hidden = shown.length > 0;
  byId("empty").textContent = cards.length
    ? "Nothing matches. Try fewer words, or clear the filters."
    : "Nothing is saved yet. Save a first lesson with /dog:learn.";
}

function drawMore() {
  const monthOf = (card) => card && (spelledDate(card.day.slice(0, 7)) || "Undated");
  for (const card of shown.slice(drawn, drawn + CARDS_AT_A_TIME)) {
    const startsMonth = !found && monthOf(card) !== monthOf(shown[drawn - 1]);
    if (startsMonth) byId("list").append(element("h2", "", monthOf(card)));
    byId("list").append(cardNode(card, found));
    drawn += 1;
  }
  byId("more").hidden = drawn === shown.length;
}

function clear() {
  byId("search").value = byId("find-tag").value = "";
  for (const values of Object.values(chosen)) values.clear();
  change();
  byId("search").focus();
}

/**
 * Moves the focus `step` cards on. Before the first stands the search box. If the focus is on no
 * card in view, it goes to the first that is.
 */
function move(step) {
  const nodes = byId("list").getElementsByClassName("card");
  const top = document.querySelector("header").getBoundingClientRect().bottom;
  const isBelowHeader = (node) => node.getBoundingClientRect().bottom > top;
  const current = document.activeElement.closest(".card");
  const isInView = current && isBelowHeader(current) && current.getBoundingClientRect().top < innerHeight;
  let at = isInView ? [...nodes].indexOf(current) + step : [...nodes].findIndex(isBelowHeader);
  if (!current && at === 0 && step < 0) at = -1;
  if (at >= nodes.length) drawMore();
  (at < 0 ? byId("search") : nodes[at]?.firstChild)?.focus();
}

function onKey(event) {
  if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches(".field, #find-tag")) return;
  const action = { ArrowDown: () => move(1), ArrowUp: () => move(-1), Escape: clear }[event.key];
  const startsSearch = event.target !== byId("search") && /^\S$/u.test(event.key);
  if (action || (startsSearch && event.key === "/")) event.preventDefault();
  if (action) action();
  if (startsSearch) {
    byId("search").focus();
    byId("search").select();
  }
}

/** Calls `apply` with whether the media `query` holds, now and whenever that changes. */
function follow(query, apply) {
  const media = matchMedia(query);
  media.addEventListener("change", () => apply(media.matches));
  apply(media.matches);
}

function setDark(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
}

follow("(prefers-color-scheme: dark)", setDark);
follow("(max-width: 760px)", (isNarrow) => (byId("filters").open = !isNarrow));
byId("theme").addEventListener("click", () => {
  setDark(document.documentElement.dataset.theme !== "dark");
});
byId("search").addEventListener("input", () => change({ byTyping: true }));
byId("find-tag").addEventListener("input", drawTags);
byId("find-tag").addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault(); // It would go on to press the button that gets the focus.
  byId("tags").querySelector("[aria-pressed=false]")?.click();
});
byId("more-tags").addEventListener("click", () => {
  mostTags *= 5;
  drawTags();
});
byId("clear").addEventListener("click", clear);
byId("more").addEventListener("click", drawMore);
document.addEventListener("keydown", onKey);
document.addEventListener("click", onClick);
addEventListener("popstate", restore);
new IntersectionObserver((seen) => seen.at(-1).isIntersecting && drawMore(), {
  rootMargin: "800px",
}).observe(byId("more"));

byId("timeline").hidden = !periods.length;
byId("first-period").textContent = spelledDate(periods[0] ?? "");
byId("last-period").textContent = periods.length > 1 ? spelledDate(periods.at(-1)) : "";
byId("written").textContent =
  `As it was on ${spelledDate(localDay(data.written))}. Run /dog:memory view to bring it up to date.`;
restore();
