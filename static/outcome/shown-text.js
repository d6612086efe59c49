// Compares shown text with signed TeX, as in the generator's format/page/shown_text.py.
import { singleSpaced } from "../verifier/canonical.js";
import * as tex from "./tex-syntax.js";

const MAX_READINGS = 64;
export const SIGNS_PER_MACRO = 3;

const raw = String.raw;
const FORMULA_MARK = "\0";
const MATH_SIGNS = { "−": "-", "∗": "*", "′": "'", "∣": "|" };
const MATH_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0305\u0306\u0307\u0308\u030c\u20d7";
const FIXED_MACROS = new Map([
  ...[...tex.LETTERS, ...tex.SIGNS].map(([name, sign]) => [name, [sign]]),
  ..."log ln exp sin cos tan min max".split(" ").map((name) => [name, [name]]),
  ...Object.entries({ sim: ["∼", "~"], sqrt: ["√"], over: ["/"], not: [] }),
]);
const PROSE_FORMS = new Map([
  ...Array.from("%&#$_{}^~", (sign) => [`\\${sign}`, [sign]]),
  ...Array.from(" ,;:!/-@\\", (sign) => [`\\${sign}`, ["", " "]]),
  ...Object.entries({ "{": [""], "}": [""], "--": ["–"], "---": ["—"], "``": ["“"], "''": ["”"], "`": ["‘"], "\\|": ["‖", "∥"] }),
]);
const QUOTED_PROSE_FORMS = new Map([...PROSE_FORMS, ["'", ["’"]], ['"', ["”", "''"]]]);
const FORMULA_FORMS = new Map([
  ...PROSE_FORMS,
  ...Object.entries({ "{": ["", "(", "["], "}": ["", ")", "]"], " ": [""], "~": [""] }),
  ...Object.entries({ "\\left.": [""], "\\right.": [""], "\\not=": ["≠"], "\\not\\in": ["∉"] }),
]);
const PROSE_PIECE = new RegExp(
  raw`(?<accent>${tex.ACCENTED})|(?<bare>${tex.BARE_FORMULA})|(?<macro>${tex.MACRO} ?)` +
    raw`|\\.|---?|\x60\x60|''|(?<tie>~)|[^\\{}\x60'"~ -]+(?: [^\\{}\x60'"~ -]+)*|.`,
  "gu",
);
const FORMULA_PIECE = new RegExp(
  raw`(?<accent>${tex.ACCENTED})|(?<script>${tex.PLAIN_SCRIPT})|(?<sign>${tex.SIGN_SCRIPT})` +
    raw`|(?<root>\\sqrt\[[0-9a-z]\])|\\(?:left|right)\.|\\not(?:=|\\in(?![A-Za-z]))` +
    raw`|(?<macro>${tex.MACRO})|\\.|[0-9.]+|.`,
  "gu",
);
const NUMERATOR = new RegExp(`${tex.FRACTION}(?=( ?(?:${tex.GROUP}|${tex.MACRO}|.)))`, "gu");
const STYLE = new RegExp(`^${tex.STYLE}`, "u");

/**
 * Whether `shown`, which holds strings and a {source} for each <math> element, renders the signed text. With
 * `flattened`, a formula may also be spelled in plain text, as in a tab's title.
 */
export function readsAs(signed, shown, flattened = false) {
  return new Matcher(shown, flattened).matches(signed);
}

/** Split two texts where they stop matching: [the start, the rest as signed, the rest as shown]. */
export function readSoFar(signed, shown, flattened) {
  const [matcher, source] = [new Matcher(shown, flattened), normalized(signed)];
  matcher.matches(signed);
  const [position, offset] = matcher.reached;
  const rest = matcher.text.map((sign, place) => matcher.formulas.get(place) ?? sign).slice(offset);
  return [source.slice(0, position), source.slice(position), rest.join("")];
}

const withoutControls = (text) => text.replace(/[\0-\x08\x0b\x0c\x0e-\x1f\x7f\ufffe\uffff]/g, "\ufffd");
const normalized = (text) => withoutControls(singleSpaced(text));
const isFormula = (part) => typeof part !== "string";

function withoutFonts(text) {
  return text.replace(/[\u{1d400}-\u{1d7ff}\u2100-\u214fϵϕϑµ−∗′∣]/gu, (variant) => {
    const letter = MATH_SIGNS[variant] ?? variant.normalize("NFKC");
    return letter.length === 1 ? letter : variant;
  });
}

/** Yield where a macro's text may end: it has letters of the name, in order, and few signs. */
function* macroEnds(name, text, start) {
  let letters = name.toLowerCase();
  let signs = 0;
  let hasOwnLetter = false;
  yield start;
  for (let offset = start; offset < text.length; offset++) {
    const character = text[offset];
    if (/[A-Za-z]/.test(character)) {
      const found = letters.indexOf(character.toLowerCase());
      if (found < 0) return;
      letters = letters.slice(found + 1);
    } else {
      const isLetter = /\p{L}/u.test(character);
      if (++signs > SIGNS_PER_MACRO || /[\p{C}\p{M}\p{N}]/u.test(character) || (isLetter && hasOwnLetter)) return;
      hasOwnLetter ||= isLetter;
    }
    yield offset + 1;
  }
}

/** Each after… method maps the offsets where a piece may start to those where it may end, in code points. */
class Matcher {
  constructor(shown, flattened) {
    const joined = singleSpaced(shown.map((part) => (isFormula(part) ? FORMULA_MARK : withoutControls(part))).join(""));
    this.text = [...joined];
    this.fontless = [...withoutFonts(joined)];
    const sources = shown.filter(isFormula).map((part) => normalized(part.source ?? ""));
    this.formulas = new Map();
    this.text.forEach((character, offset) => {
      if (character === FORMULA_MARK) this.formulas.set(offset, sources[this.formulas.size]);
    });
    this.flattened = flattened;
    this.reached = [0, 0];
  }

  matches(signed) {
    const source = normalized(signed);
    if ([source, normalized(withoutControls(signed))].includes(this.text.join(""))) return true;
    if ([...source].length > tex.TEX_CHARACTERS) return false;
    const forms = source.includes("`") ? QUOTED_PROSE_FORMS : PROSE_FORMS;
    let offsets = [0];
    for (const [prose, formula] of tex.splitAtFormulas(source)) {
      for (const piece of prose.matchAll(PROSE_PIECE)) offsets = this.noteProgress(piece[0], this.afterPiece(offsets, piece, forms, this.text));
      if (formula) offsets = this.noteProgress(formula, this.afterFormula(offsets, formula));
    }
    return offsets.includes(this.text.length);
  }

  noteProgress(source, offsets) {
    if (offsets.length) this.reached = [this.reached[0] + source.length, Math.max(...offsets)];
    return offsets;
  }

  afterFormula(offsets, formula) {
    return union(
      this.afterAny(offsets, [formula], this.text),
      offsets.filter((offset) => this.formulas.get(offset) === formula).map((offset) => offset + 1),
      this.flattened ? this.afterFlattened(offsets, tex.withoutDelimiters(formula)) : [],
    );
  }

  afterFlattened(offsets, formula) {
    formula = tex.withScriptSigns(formula);
    const slashes = Array.from(formula.matchAll(NUMERATOR), (match) => match.index + match[0].length + match[1].length);
    for (const position of slashes.sort((a, b) => b - a)) formula = `${formula.slice(0, position)}/${formula.slice(position)}`;
    const extras = new Set(` ${formula.includes("\\") ? MATH_ACCENTS : ""}${slashes.length ? ")" : ""}`);
    for (const piece of formula.matchAll(FORMULA_PIECE)) {
      offsets = this.afterPiece(offsets, piece, FORMULA_FORMS, this.fontless);
      for (let count = 0; count < SIGNS_PER_MACRO; count++) {
        offsets = union(offsets, offsets.filter((offset) => extras.has(this.text[offset])).map((offset) => offset + 1));
      }
    }
    return offsets;
  }

  afterPiece(offsets, { 0: source, groups }, table, text) {
    if (!offsets.length || offsets.length > MAX_READINGS) return [];
    const forms = [source, ...(table.get(source) ?? [])];
    let ends = [];
    if (groups.accent) forms.push(tex.accentedLetter(source));
    if (groups.tie) ends = offsets.filter((offset) => text[offset] === " ").map((offset) => offset + 1);
    if (groups.sign) forms.push("");
    if (groups.script) {
      const [sign, characters] = [source[0], tex.scriptCharacters(source)];
      forms.push(sign + characters, `${sign}(${characters})`, tex.inScript(sign, characters) || source);
    }
    if (groups.root) forms.push(`${tex.inScript("^", source.at(-2)) || source}√`);
    if (groups.bare) ends = this.afterFlattened(offsets, source);
    if (groups.macro) {
      ends = this.afterMacro(offsets, source.slice(1).trim());
      if (source.endsWith(" ")) ends = union(ends, this.afterAny(ends, [" "], text));
    }
    return union(ends, this.afterAny(offsets, table === FORMULA_FORMS ? forms.map(withoutFonts) : forms, text));
  }

  afterMacro(offsets, name) {
    if (STYLE.test(`\\${name}`)) return offsets;
    if (FIXED_MACROS.has(name)) return this.afterAny(offsets, FIXED_MACROS.get(name).map(withoutFonts), this.fontless);
    return offsets.flatMap((offset) => [...macroEnds(name, this.fontless, offset)]);
  }

  afterAny(offsets, forms, text) {
    return forms.flatMap((form) => {
      const characters = [...form];
      return offsets.flatMap((offset) => {
        if (characters.every((character, index) => text[offset + index] === character)) return [offset + characters.length];
        // Spaces that meet, or stand at either end, are shown as one or none.
        return form === " " && (offset === 0 || offset === text.length || text[offset - 1] === " ") ? [offset] : [];
      });
    });
  }
}

const union = (...offsets) => [...new Set(offsets.flat())];
