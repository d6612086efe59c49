// Checks the scripts and fractions of drawn formulas, as in the generator's format/page/formula_layout.py, which gives
// the reasons.
import { singleSpaced } from "../verifier/canonical.js";
import * as tex from "./tex-syntax.js";

const { raw } = String;
const DEEPEST = 100;
const NOT_DRAWN = "mphantom, annotation, annotation-xml, maction, mspace, semantics";
const WITH_TEXT = "mi, mn, mo, mtext, ms";
const CHILD_SIGNS = new Map(Object.entries({
  msub: ["", "_"], munder: ["", "_"], msup: ["", "^"], mover: ["", "^"], msubsup: ["", "_", "^"], munderover: ["", "_", "^"],
  mfrac: [" ", "/"], mroot: [" ", " "],
}));
const SET_APART = "msqrt, mtd";
const NO_BAR = /^\s*[0.]+[a-z%]*\s*$/i;
const INVISIBLE = /[\s\xad\u200b-\u200f\u2060-\u2064\ufeff]/g;
const NOT_COMPARED = new RegExp(
  raw`\\(?:choose|atop|brace|brack|above|[a-z]*withdelims|genfrac|[hv]?phantom|[hvm]space|[hm]skip` +
    raw`|m?kern|rule|raise|lower|tag|label|char|mathchoice|[a-z]*color|begin)`,
);
const SIGNS = new Map([...tex.SIGNS, ...tex.table("cdot⋅ div÷ ast∗ colon: mid∣ sqrt√")]);
const NUMERATOR = new RegExp(`${tex.FRACTION} ?(${tex.GROUP}|[A-Za-z0-9])`, "g");
const PART = /([\^_/])\{*([+-]?)\{*([\p{L}\p{N}])/gu;

const numbersIn = (text) => text.match(/\p{Nd}+/gu) ?? [];
const plain = (text) => text.replace(/[⁰¹²³⁴-⁹₀-₉]/g, "^{$&}").normalize("NFKD").replaceAll("−", "-").replaceAll("′", "").replace(INVISIBLE, "");
const partsOf = (text) => Array.from(text.matchAll(PART), ([, place, sign, first]) => place + sign + (/\p{Nd}/u.test(first) ? first : "x"));

/** Return the texts that some MathML draws, with its layout written between them as TeX would. */
export function drawnTexts(node, levelsLeft = DEEPEST) {
  if (node.matches(NOT_DRAWN) || !levelsLeft) return [];
  if (node.matches(WITH_TEXT)) return [node.textContent];
  const signs = childSigns(node);
  return [...node.childNodes].flatMap((child) => {
    if (child.nodeType === Node.TEXT_NODE) return child.data.replace(/[\^_/{}]/g, "");
    if (child.nodeType !== Node.ELEMENT_NODE) return [];
    const [sign, texts] = [signs.shift(), drawnTexts(child, levelsLeft - 1)];
    const isApart = sign || child.matches(SET_APART);
    return isApart && texts.join("").replace(INVISIBLE, "") ? [`${sign.trim()}{`, ...texts, "}"] : texts;
  });
}

function childSigns(node) {
  const children = [...node.children];
  if (node.localName === "mmultiscripts") {
    const scripts = children.filter(({ localName }) => localName !== "mprescripts");
    return children.map((child) => (scripts.indexOf(child) > 0 ? "^_"[scripts.indexOf(child) % 2] : ""));
  }
  if (node.localName === "mfrac" && children.length === 2 && NO_BAR.test(node.getAttribute("linethickness") ?? "")) return [" ", " "];
  const usual = CHILD_SIGNS.get(node.localName);
  return usual?.length === children.length ? [...usual] : children.map(() => "");
}

/** Whether a `drawing`, which is the drawnTexts joined, has the scripts and fractions of its TeX, and the same numbers. */
export function keepsLayout(formula, drawing) {
  const source = singleSpaced(tex.withScriptSigns(tex.withoutDelimiters(formula)));
  if (NOT_COMPARED.test(source)) return true;
  const [typed, drawn] = [plain(withSigns(source)), plain(drawing)];
  const typedNumbers = numbersIn(typed.replace(/\\;|[{}~]/g, "")).join(" ");
  if (!numbersIn(drawn).every((number) => typedNumbers.includes(number))) return false;
  const unused = partsOf(drawn);
  const mostParts = (typed.match(/[\^_/]/g) ?? []).length + 2 * (typed.split("\\;").length - 1);
  if (unused.filter((part) => !part.endsWith("x")).length > mostParts) return false;
  for (const part of partsOf(typed)) {
    if (!unused.includes(part)) return false;
    unused.splice(unused.indexOf(part), 1);
  }
  return true;
}

function withSigns(formula) {
  let source = formula.replace(/\\[^A-Za-z]/gu, "\\;");
  for (let level = 0; level < 3; level += 1) source = source.replace(NUMERATOR, "$1/");
  return source.replace(new RegExp(tex.STYLE, "g"), "").replace(/([\^_]) ?([+-])/g, "$1{$2}")
    .replace(/\\([A-Za-z]+|.)/gu, (_, name) => (name === "over" ? "/" : SIGNS.get(name) ?? "\\;"));
}
