"use strict";
// Stored text reaches the document through text nodes alone, so it is never read as markup.
// `found` is a pattern for what the search has found, or null.

const ADDRESS = /https?:\/\/(?:[^\s<>()"`\u3000-\u303f\uff00-\uffef]|\([^\s<>()]*\))+/.source;
const INLINE = new RegExp(
  [
    /(?<!`)(?<ticks>`{1,3})(?!`)(?<code>(?:.|\n(?!\n)){1,500}?)(?<!`)\k<ticks>(?!`)/.source,
    `!?\\[(?<label>(?:[^[\\]]|\\[[^[\\]]*\\]){0,300})\\]\\(<?(?<target>${ADDRESS})>?(?: +"[^"\\n]*")?\\)`,
    `<(?<enclosed>${ADDRESS})>`,
    `\\b(?<bare>${ADDRESS})(?<![.,;:!?'*\\]])`,
    /(?<![\w*/])\*\*(?<strong>[\p{L}\p{N}`][^*\n]{0,200})\*\*(?![\w/])/u.source,
  ].join("|"),
  "giu",
);
const FENCE = /^(?<indent>\s*)(?<fence>`{3,}(?!.*`)|~{3,})/;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function button(className, onClick, ...children) {
  const node = element("button", className, ...children);
  node.type = "button";
  node.addEventListener("click", onClick);
  return node;
}

function marked(text, found) {
  const fragment = new DocumentFragment();
  const parts = found ? text.split(found) : [text];
  parts.forEach((part, at) => fragment.append(at % 2 ? element("mark", "", part) : part));
  return fragment;
}

/** Prose with its code, bold type and web links. Any other link stays as it was written. */
function prose(text, found) {
  const fragment = new DocumentFragment();
  let done = 0;
  for (const match of text.matchAll(INLINE)) {
    fragment.append(marked(text.slice(done, match.index), found), inlineNode(match.groups, found));
    done = match.index + match[0].length;
  }
  fragment.append(marked(text.slice(done), found));
  return fragment;
}

function inlineNode({ code, strong, label, target, enclosed, bare }, found) {
  if (code) return element("code", "", marked(code, found));
  if (strong) return element("strong", "", prose(strong, found));
  const href = target ?? enclosed ?? bare;
  const shown = label && !label.includes("://") ? prose(label, found) : marked(href, found);
  const link = element("a", "", shown);
  return Object.assign(link, { href, title: href, target: "_blank", rel: "noopener noreferrer" });
}

/** `text` in which each web link is only its label. */
function withoutLinks(text) {
  return text.replace(INLINE, (written, ...rest) => rest.at(-1).label ?? written);
}

/** A body as stretches of prose and of fenced code. A fence that is left open runs to the end. */
function stretchesOf(body) {
  const stretches = [{ lines: [] }];
  for (const line of body.split(/\r?\n/)) {
    const { fence, indent, lines } = stretches.at(-1);
    const edge = FENCE.exec(line)?.groups;
    if (edge && !fence) stretches.push({ ...edge, lines: [] });
    else if (edge?.fence.startsWith(fence) && line.trim() === edge.fence) stretches.push({ lines: [] });
    else lines.push(fence && line.startsWith(indent) ? line.slice(indent.length) : line);
  }
  return stretches
    .map(({ fence, lines }) => ({ isCode: !!fence, text: lines.join("\n").replace(/^\n+/, "").trimEnd() }))
    .filter(({ text }) => text);
}

function blocks(body, found) {
  const definitions = body.matchAll(new RegExp(`^ *\\[([^[\\]\\n]+)\\]: *<?(${ADDRESS})`, "gm"));
  const targets = new Map([...definitions].map(([, name, href]) => [name.toLowerCase(), href]));
  const inPlace = (written, label, name) => {
    const href = label && targets.get((name || label).toLowerCase());
    return href ? `[${label}](${href})` : written;
  };
  return stretchesOf(body).map(({ isCode, text }) => {
    if (isCode) return element("pre", "", element("code", "", marked(text, found)));
    const linked = text.replace(/`[^`\n]+`|\[([^[\]]+)\]\[([^[\]\n]*)\]/g, inPlace);
    return element("p", "", prose(linked, found));
  });
}

const NUMBERS = new Intl.NumberFormat("en");

function counted(number, singular, plural) {
  return `${NUMBERS.format(number)} ${number === 1 ? singular : plural}`;
}

const MONTHS = ("January February March April May June July August September October November" +
  " December").split(" ");

/** 2026, 2026-03 or 2026-03-02 in words. */
function spelledDate(date) {
  const [year, month, day] = date.split("-");
  return [day && Number(day), month && MONTHS[month - 1], year].filter(Boolean).join(" ");
}

/** The day on which a moment falls for the reader. A bare day stays as it is. */
function localDay(ts) {
  if (!ts.includes("T")) return ts;
  const moment = new Date(ts);
  const day = new Date(moment - moment.getTimezoneOffset() * 60e3).toISOString().slice(0, 10);
  return day.startsWith("+") ? ts.slice(0, 10) : day; // The year 10000 is spelled otherwise.
}
