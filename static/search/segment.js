// Matches a query's words against one segment of the index, and scores the papers that have them all.
import { occurrences } from "./index.js";

export const WEIGHTS = { abstract: 2, facts: 6, title: 8 };
const INITIAL_WEIGHT = 12;
const PHRASE = 1000;

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
/** Return the places of a query's words, with that of the longest word first. */
export const longestFirst = ({ words }) => [...words.keys()].sort((a, b) => words[b].term.length - words[a].term.length);

/** Return the steps (see matchesOf) at which a title has this span of the query's words in a row. */
export function phraseStarts(matches, { from, to }) {
  const goesOn = (step) => step.to >= to || matches[step.to]?.steps.some((next) => next.place === step.place + 1 && goesOn(next));
  return matches[from]?.steps.filter(goesOn) ?? [];
}

/** Score a paper that has every word. It gains if its title has them in a row, or is just those words. */
function wholeScore(matches) {
  const inARow = phraseStarts(matches, { from: 0, to: matches.length });
  const endsTitle = matches.at(-1)?.steps.some(({ isLast, place }) => isLast && place === matches.length);
  const isWholeTitle = endsTitle && inARow.some(({ place }) => place === 1);
  return sum(matches.map(({ weight }) => weight)) + (inARow.length ? PHRASE : 0) + (isWholeTitle ? 0.5 : 0);
}

// What one search has read of one segment.
export class Segment {
  // For each word that was read, its match in each paper, by number.
  papers = [];

  // The highest number seen, which is near enough to the number of papers.
  size = 0;

  constructor(name, query, filters) {
    Object.assign(this, { name, query, filters });
  }

  async withId(id) {
    return (await occurrences(this.name, { term: `=${id}` })).map(({ number }) => ({ segment: this.name, number }));
  }

  /** Return the hits that have all the words and phrases, and pass the filters. */
  async withEveryWord() {
    const passing = await Promise.all(this.filters.map((term) => occurrences(this.name, { term })));
    this.passing = passing.map((found) => new Set(found.map(({ number }) => number)));
    let numbers = this.passing.length ? [...this.passing[0]] : null;
    // Long words are rare, so the first two spare most segments the rest of a long query.
    const places = longestFirst(this.query);
    for (const some of [places.slice(0, 2), places.slice(2)].filter(({ length }) => length)) {
      await this.read(some);
      numbers = (numbers ?? [...this.papers[some[0]].keys()]).filter((number) => some.every((place) => this.papers[place].has(number)));
      if (!numbers.length) break;
    }
    return this.hits(numbers, wholeScore).filter(({ matches }) => this.query.phrases.every((phrase) => phraseStarts(matches, phrase).length));
  }

  /** Score those of these papers that pass the filters, oldest first. */
  hits(numbers, scoreOf) {
    return [...new Set(numbers)].filter((number) => this.passing.every((passed) => passed.has(number))).sort((a, b) => a - b)
      .map((number) => {
        const matches = this.query.words.map((_, place) => this.papers[place]?.get(number));
        return { segment: this.name, number, matches, score: scoreOf(matches) };
      });
  }

  /** Fetch the matches of the words at these places in the query, once. */
  read(places) {
    return Promise.all(places.map(async (place) => { this.papers[place] ??= await this.matchesOf(place); }));
  }

  /**
   * Return one word's match in each paper. A match has the weight of its best field, a step for each place in the
   * title where it begins, any term that stood in for the word, and the `longerWord` if it matched only the start of one.
   */
  async matchesOf(place) {
    const papers = new Map();
    const forms = this.query.forms.filter(({ from, to }) => from <= place && place < to);
    const found = await Promise.all(forms.map((form) => this.occurrencesOf(form)));
    forms.forEach((form, index) => {
      for (const { number, field, held, position } of found[index]) {
        const isWhole = held === form.term || form.isCategory;
        const match = papers.get(number) ?? { weight: 0, steps: [], standIn: form.standIn, longerWord: held };
        if (isWhole) match.longerWord = "";
        // The word as typed outranks a plural or a beginning in the same field.
        match.weight = Math.max(match.weight, form.isInitial ? INITIAL_WEIGHT : WEIGHTS[field] - (isWhole && !form.isLoose ? 0 : 1));
        if (position && form.from === place) match.steps.push({ place: position >> 1, isLast: position % 2 === 1, to: form.to });
        papers.set(number, match);
        this.size = Math.max(this.size, number + 1);
      }
    });
    return papers;
  }

  /** Return the occurrences of a form's term, in the papers that have its other terms too. */
  async occurrencesOf({ term, isPrefix, alsoHave = [] }) {
    const [own, ...others] = await Promise.all([{ term, isPrefix }, ...alsoHave.map((other) => ({ term: other }))].map((form) => occurrences(this.name, form)));
    return own.filter(({ number }) => others.every((found) => found.some((other) => other.number === number)));
  }
}
