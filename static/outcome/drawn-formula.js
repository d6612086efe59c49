// Checks drawn formulas, as in the generator's format/page/drawn_formula.py, which gives the reasons.
import { singleSpaced } from "../verifier/canonical.js";
import { SIGNS_PER_MACRO } from "./shown-text.js";
import * as tex from "./tex-syntax.js";

const { raw } = String;
const SIGNS = new Map([...tex.SIGNS, ...tex.table(
  "lt< gt> leqslant⩽ geqslant⩾ leqq≦ geqq≧ lessapprox⪅ gtrapprox⪆ cong≅ propto∝ prec≺ succ≻ " +
    "preceq⪯ succeq⪰ ni∋ supset⊃ subseteq⊆ supseteq⊇ subsetneq⊊ supsetneq⊋ nleq≰ ngeq≱ nless≮ " +
    "ngtr≯ nsim≁ ncong≇ nsubseteq⊈ nsupseteq⊉ lsim≲ simlt≲ ltsim≲ gsim≳ simgt≳ gtsim≳ gets← " +
    "leftarrow← leftrightarrow↔ Rightarrow⇒ Leftarrow⇐ Leftrightarrow⇔",
)]);
const COMPARED = /[\p{Nd}.+±∓-]|[=<>≤≥⩽⩾≦≧≪≫≲≳⪅⪆∼≃≈≅≡∝≺≻⪯⪰∈∋⊂⊃⊆⊇⊊⊋→←↔⇒⇐⇔]\u0338?/gu;
const NUMBER = /\p{Nd}+(?:\.\p{Nd}+)*/gu;
const ADDS_NO_SIGN = new RegExp(raw`^(?:${tex.STYLE}|${tex.FRACTION}|\\(?:math(?:bb|cal|frak|scr)|sqrt|left|right|log)$)`);
const NOT_A_SIGN = /\\(?:left|right|middle|[bB]igg?[lrm]?) ?(?:[.<>]|\\[lg]t(?![A-Za-z]))|\\[^A-Za-z]/gu;
const NEGATION = new RegExp(raw`\\not(?![A-Za-z])[ {]*(${tex.MACRO}|.)`, "gu");
const NOT_COMPARED = new RegExp(
  raw`\\(?:[hvm]space|[hm]skip|m?kern|[a-z]*color[^}]*[0-9]|[hv]?phantom|genfrac|above|rule|raise|lower` +
    raw`|tag|label|char|mathchoice|slashed|not ?\\(?:math|not(?!in))|\\\*? ?\[` +
    raw`|begin ?\{(?:align(?!ed\})|equation|gather\}|multline))`,
);
const REORDERED = new RegExp(
  raw`\^(?:.*\}|(?: ?(?:${tex.MACRO}|.)){1,3}) ?_|\\(?:sqrt ?\[|root|stackrel|prescript|vec` +
    raw`|(?:[Oo]ver|under|side)(?:set|left|right)|x[A-Za-z]*(?:[Ll]eft|[Rr]ight|mapsto))`,
  "u",
);

const all = (pattern, text) => text.match(pattern) ?? [];
const isDigit = (sign) => /\p{Nd}/u.test(sign);
const plain = (text) => text.normalize("NFKD").replaceAll("−", "-");

/** Whether the `texts` inside a <math> element, in order, have the numbers and relations of its TeX. */
export function draws(formula, texts) {
  const source = singleSpaced(tex.withoutDelimiters(formula));
  if (NOT_COMPARED.test(source)) return true;
  const [drawing, runs] = [plain(texts.join(" ")), splitAtUnknownMacros(source)];
  const typedNumbers = all(NUMBER, runs.join("|").replace(/[ {}]/g, "")).join(" ");
  if (!all(NUMBER, drawing).every((number) => typedNumbers.includes(number))) return false;
  const [drawn, typed] = [all(COMPARED, drawing), runs.map((run) => all(COMPARED, run))];
  if (REORDERED.test(source)) {
    for (const sign of typed.flat()) {
      if (!drawn.includes(sign)) return false;
      drawn.splice(drawn.indexOf(sign), 1);
    }
    return !drawn.some(isDigit) && drawn.length <= SIGNS_PER_MACRO * (runs.length - 1);
  }
  let [starts, ends] = [[0], []];
  for (const run of typed) {
    ends = starts.filter((start) => run.every((sign, step) => drawn[start + step] === sign)).map((start) => start + run.length);
    const afterMacro = (end) => Array.from({ length: SIGNS_PER_MACRO + 1 }, (_, count) => end + count)
      .filter((start) => !drawn.slice(end, start).some(isDigit));
    starts = [...new Set(ends.flatMap(afterMacro))];
  }
  return ends.includes(drawn.length);
}

function splitAtUnknownMacros(source) {
  const sign = (macro) => SIGNS.get(macro.slice(1)) ?? (ADDS_NO_SIGN.test(macro) ? " " : "\0");
  const negated = source.replace(NOT_A_SIGN, " ").replace(NEGATION, "$1\u0338");
  return plain(negated.replace(new RegExp(tex.MACRO, "g"), sign)).split("\0");
}
