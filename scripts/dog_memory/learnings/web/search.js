// Ranks the cards for what was typed, in the manner of `dog search`. Nothing here touches the document.

const FIELD_WEIGHTS = { title: 2.5, tags: 3, cues: 3, body: 1 };
const SATURATION = 1.4;
// How much another word counts, beside 1 for the word itself. Those under WHOLE only contain it.
const WORTH = { form: 0.9, same: 0.7, correction: 0.7, similar: 0.4, start: 0.2, inside: 0.1 };
const WHOLE = 0.4;
// A card that lacks some of the words is listed if it has this share of the best score.
const LEAST_SHARE = 0.4;
const MOST_WORDS = 32;

const UNSPACED = "\\u0e00-\\u0eff\\u1000-\\u109f\\u1780-\\u17ff\\u3041-\\u30ff\\u3400-\\u9fff\\uac00-\\ud7a3";
const IS_UNSPACED = new RegExp(`[${UNSPACED}]`);
const CHUNK = /[\w\u00aa-\uffff]+(?:\+\+|(?<=\b[cf])#)?/gi;
const RUN = new RegExp(`[${UNSPACED}]+|(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}_+#])+`, "gu");
const PLAIN_LETTERS = { ß: "ss", ø: "o", ł: "l", đ: "d", ı: "i", æ: "ae", œ: "oe" };

/** Text as search compares it: no case and no accents. */
function fold(text) {
  if (/^[\0-\x7f]*$/.test(text)) return text.toLowerCase();
  const bare = text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").normalize().toLowerCase();
  return bare.replace(/[ßøłđıæœ]/g, (letter) => PLAIN_LETTERS[letter]);
}

/** Identifiers whole and in parts; scripts without spaces in pairs, and with `singly` in characters. */
function wordsIn(text, singly) {
  if (/^[a-z]+$/.test(text)) return [text];
  return (text.match(RUN) ?? []).flatMap((run) => {
    if (IS_UNSPACED.test(run)) {
      const characters = [...fold(run)];
      const pairs = characters.slice(1).map((second, at) => characters[at] + second);
      return singly || !pairs.length ? [...pairs, ...characters] : pairs;
    }
    const parts = run.split(/_|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u);
    return [...new Set([...parts, parts.join("")].map(fold))].filter(Boolean);
  });
}

/** What the English forms of a word have in common. */
function stem(word) {
  if (!/^[a-z]{3,40}$/.test(word)) return word;
  return word
    .replace(/(?<=..)ie[sd]$/, "y")
    .replace(/(?<=..[^su])(?<!ia)s$/, "")
    .replace(/(?<=[aeiouy].+|.[aeiouy])(?:ing|(?<!e)ed)$/, "")
    .replace(/(?<=.{4})(?:ment|ly|ation|ate?|(?<=[st])ion)$/, "")
    .replace(/(?<=..)e$/, "")
    .replace(/(?<=..)([^aeiou])\1$/, "$1");
}

/** Whether at most `most` slips of the finger turn `typed` into `word`. */
function isNear(typed, word, most) {
  if (Math.abs(typed.length - word.length) > most) return false;
  let at = 0;
  while (at < typed.length && typed[at] === word[at]) at += 1;
  if (at === typed.length || at === word.length) return true;
  const isSwap = typed[at] === word[at + 1] && typed[at + 1] === word[at];
  const after = (one, other) => isNear(typed.slice(at + one), word.slice(at + other), most - 1);
  return most > 0 && (after(1, 1) || after(1, 0) || after(0, 1) || (isSwap && after(2, 2)));
}

function escaped(text) {
  return text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
}

/** Finds the words of `text` in a row in folded text, whatever punctuation parts them. */
function phrasePattern(text) {
  const runs = fold(text).match(CHUNK);
  if (!runs) return new RegExp(escaped(text.trim()));
  const edge = (run) => (/^\w+$/.test(run) ? "\\b" : "");
  return new RegExp(edge(runs[0]) + runs.map(escaped).join("\\W+") + edge(runs.at(-1)));
}

/** For each stem, the stems that share a group with it. Groups are parted by | or a line break. */
function relatives(groups) {
  const table = new Map();
  for (const group of groups.split(/[|\n]/)) {
    const stems = group.split(" ").map(stem);
    for (const each of stems) table.set(each, [...(table.get(each) ?? []), ...stems]);
  }
  return table;
}

class Index {
  constructor(cards, lexicon) {
    this.cards = cards;
    this.stopWords = new Set(lexicon.stopWords);
    this.same = relatives(lexicon.same);
    this.similar = relatives(lexicon.similar);
    this.tags = new Set(cards.flatMap((card) => card.foldedTags));
    this.words = new Map();
    this.byChunk = new Map();
    this.concepts = [];
    this.titles = cards.map((card) => fold(card.title));
    this.texts = cards.map((card, row) => this.add(card, row));
  }

  /** Notes the card's words, and gives all its text. A word's strength is over 1 only in a title. */
  add(card, row) {
    const fields = {
      title: card.title,
      tags: card.tags.join("\n"),
      cues: card.cues.join("\n"),
      body: [card.body, ...card.triggers, ...card.files, card.id].join("\n"),
    };
    const held = [];
    for (const [field, text] of Object.entries(fields)) {
      const chunks = text.match(CHUNK) ?? [];
      const weight = FIELD_WEIGHTS[field] / (0.5 + chunks.length / (field === "body" ? 200 : 16));
      for (const chunk of chunks) {
        for (const word of this.byChunk.get(chunk) ?? this.learn(chunk)) {
          if (!word.weight) {
            held.push(word);
            word.isInTitle = field === "title";
          }
          word.weight += weight;
        }
      }
    }
    for (const word of held) {
      word.rows.push(row);
      word.strengths.push(word.isInTitle + word.weight / (word.weight + SATURATION));
      word.weight = 0;
    }
    return fold(Object.values(fields).join("\n"));
  }

  learn(chunk) {
    const words = wordsIn(chunk, true).map((text) => {
      const word = this.words.get(text);
      if (word) return word;
      const fresh = { text, stem: stem(text), rows: [], strengths: [], weight: 0, isInTitle: false };
      return this.words.set(text, fresh).get(text);
    });
    this.byChunk.set(chunk, words);
    return words;
  }

  /** The cards that match, best first, and a pattern for marking what was found in them. */
  search(typed) {
    const text = typed.trim().slice(0, 1000);
    if (!text) return { cards: this.cards, found: null };
    const tags = [];
    const rest = text.replace(/(?<=^|\s)#(\S+?)[,?]?(?=\s|$)/g, (written, name) => {
      if (!this.tags.has(name.toLowerCase())) return written;
      tags.push(name.toLowerCase());
      return "";
    }).trim();
    const concepts = (this.concepts = this.conceptsOf(rest));
    const quotations = [...rest.matchAll(/["“”]([^"“”]+)["“”]|^'([^']+)'$/g)];
    const phrases = quotations.map((match) => phrasePattern(match[1] ?? match[2]));
    const hasTags = (row) => tags.every((tag) => this.cards[row].foldedTags.includes(tag));
    const hits = (concepts.length ? this.hitsFor(concepts, rest) : this.holding(rest))
      .filter((hit) => hasTags(hit.row))
      .sort((one, other) => other.score - one.score || one.row - other.row);
    // If no card has the very phrase, its words are the next best thing.
    const quoted = phrases.length
      ? hits.filter((hit) => phrases.every((phrase) => phrase.test(this.texts[hit.row])))
      : [];
    const isGood = (hit) => hit.isComplete || hit.score >= LEAST_SHARE * hits[0].score;
    return {
      cards: (quoted.length ? quoted : hits.filter(isGood)).map((hit) => this.cards[hit.row]),
      found: markingPattern(concepts, rest),
    };
  }

  /** For text with no word in it, such as && or nothing. */
  holding(signs) {
    const wanted = fold(signs.replace(/^"(.*?)"?$/, "$1"));
    const hitAt = (row) => ({ row, score: +this.titles[row].includes(wanted), isComplete: true });
    return [...this.texts.keys()].filter((row) => this.texts[row].includes(wanted)).map(hitAt);
  }

  /** Each word of the query, with the known words that can stand for it and how well. */
  conceptsOf(text) {
    const uncontracted = text.replace(/(?<=\w)['’](?:[tsdm]|re|ve|ll)\b/gi, "");
    const all = [...new Set((uncontracted.match(CHUNK) ?? []).flatMap((chunk) => wordsIn(chunk)))];
    const telling = all.filter((word) => !this.stopWords.has(word));
    const wanted = (telling.length ? telling : all).slice(0, MOST_WORDS);
    // A keystroke leaves most words as they were.
    const earlier = new Map(this.concepts.map(({ key, variants }) => [key, variants]));
    return wanted.map((typed, at) => {
      const worths = new Map();
      const accept = (stems, worth) => stems?.forEach((each) => worths.set(each, worth));
      if (wanted.length > 2) accept(this.similar.get(stem(typed)), WORTH.similar);
      accept(this.same.get(stem(typed)), WORTH.same);
      const joined = [wanted.slice(Math.max(at - 1, 0), at + 1), wanted.slice(at, at + 2)];
      accept(joined.map((pair) => stem(pair.join(""))), WORTH.same);
      accept([stem(typed)], WORTH.form);
      const isLast = at === wanted.length - 1;
      const key = [typed, isLast, ...worths].join();
      return { typed, key, variants: earlier.get(key) ?? this.variantsOf(typed, worths, isLast) };
    });
  }

  /** `worths` are by stem. The last word may be unfinished, so what it starts is no typo. */
  variantsOf(typed, worths, isLast) {
    const variants = new Map();
    const mayBePart = isLast || typed.length > 2;
    for (const word of this.words.values()) {
      const at = mayBePart ? word.text.indexOf(typed) : -1;
      const asPart = at === 0 ? WORTH.start : at > 0 && typed.length > 2 ? WORTH.inside : 0;
      const worth = word.text === typed ? 1 : (worths.get(word.stem) ?? asPart);
      if (worth) variants.set(word, worth);
    }
    const has = (isMeant) => [...variants.values()].some(isMeant);
    if (has((worth) => worth >= WORTH.form)) return variants;
    if (!(isLast && has((worth) => worth === WORTH.start))) {
      for (const word of this.corrections(typed)) variants.set(word, WORTH.correction);
    }
    // With no whole word to come first, the parts of words count as much as one.
    const scale = has((worth) => worth > WHOLE) ? 1 : WORTH.same / WORTH.start;
    for (const [word, worth] of variants) if (worth < WHOLE) variants.set(word, worth * scale);
    return variants;
  }

  /** The forms of the commonest known words that are the fewest slips away. */
  corrections(typed) {
    if (!/^\p{L}{4,24}$/u.test(typed)) return [];
    const [words, root] = [[...this.words.values()], stem(typed)];
    const isMistyped = (word) => isNear(typed, word.text, 1) || (root.length > 4 && isNear(root, word.stem, 1));
    let near = words.filter(isMistyped);
    if (!near.length && typed.length > 6) {
      near = words.filter((word) => word.text[0] === typed[0] && isNear(typed, word.text, 2));
    }
    near.sort((one, other) => other.rows.length - one.rows.length);
    const stems = new Set(near.slice(0, 3).map((word) => word.stem));
    return words.filter((word) => stems.has(word.stem));
  }

  hitsFor(concepts, text) {
    const size = this.cards.length;
    const [scores, held] = [new Float64Array(size), new Uint8Array(size)];
    for (const { variants } of concepts) {
      const [best, isHolder] = [new Float64Array(size), new Uint8Array(size)];
      for (const [word, worth] of variants) {
        word.rows.forEach((row, at) => {
          best[row] = Math.max(best[row], worth * valueOf(word.strengths[at], concepts.length));
          if (worth > WHOLE) isHolder[row] = 1;
        });
      }
      const holders = isHolder.reduce((sum, each) => sum + each, 0) || size / 10;
      const rarity = Math.log1p((size - holders + 0.5) / (holders + 0.5)) ** 0.8;
      best.forEach((value, row) => {
        scores[row] += rarity * value;
        if (value) held[row] += 1;
      });
    }
    const [phrase, isPhrase] = [phrasePattern(text), text.match(CHUNK).length > 1];
    const hits = [];
    scores.forEach((score, row) => {
      const isComplete = held[row] === concepts.length;
      const has = (texts) => isPhrase && isComplete && phrase.test(texts[row]);
      const bonus = has(this.titles) ? 2 : has(this.texts) ? 1.5 : isComplete ? 1.15 : 1;
      if (score) hits.push({ row, score: score * bonus, isComplete });
    });
    return hits;
  }
}

/** A lone word in a title beats any number of mentions. The more words, the less one title decides. */
function valueOf(strength, wordCount) {
  const isInTitle = strength > 1;
  return (0.5 + isInTitle * 1.2) / wordCount + (strength - isInTitle);
}

function markingPattern(concepts, text) {
  const whole = (word) => (/^\w+$/.test(word) ? `(?<![a-z])${word}(?![a-z])` : escaped(word));
  const patterns = concepts.flatMap(({ typed, variants }) => [
    ...[...variants]
      .filter(([word, worth]) => worth > WHOLE && !(word.text.includes(typed) && worth < WORTH.form))
      .map(([word]) => whole(word.text)),
    /^\w\w?$/.test(typed) ? `\\b${typed}` : escaped(typed),
  ]);
  const accented = text.split(/\s+/).filter((each) => fold(each) !== each.toLowerCase());
  patterns.push(...(concepts.length ? accented : [text]).filter(Boolean).map(escaped));
  return patterns.length ? new RegExp(`(${patterns.join("|")})`, "i") : null;
}
