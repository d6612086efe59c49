// Recognises typed or pasted identifiers, even mistyped ones. The generator's protocol/grammar.py is the same grammar,
// and gives the reasons.
const TYPED_CHARACTERS = 4000;
export const YEAR_MONTH = "[0-9]{2}(?:0[1-9]|1[0-2])";

const { raw } = String;
const pattern = (...parts) => new RegExp(parts.join(""), "i");
const whole = (...parts) => pattern("^(?:", ...parts, ")$");

const INVISIBLE = /[\xad\u200b-\u200f\u202a-\u202e\u2060\ufeff]/g;
const DASH = /[\u2010-\u2015\u2212]/g;
const LABELLING_MACRO = /\\(arxiv|pith)(?:number)? ?\{/gi;
const OTHER_TEX = /\\[a-z]{1,20} ?\{|[\\{}]/gi;
const PUNCTUATION = " .,;:!?*_-|\"'`()[]<>\xab\xbb\u2018\u2019\u201c\u201d\u201e\u2022\u3001\u3002\u300c\u300d";

const DATE = /(?: [0-9]{1,2} [a-z]{3} |, ?| ?\()(?:19|20)[0-9]{2}$/i;
const ARCHIVE = raw`[a-z]{1,12}(?:-[a-z]{1,8})?(?:\.[a-z-]{2,12})?`;
const ARXIV = whole(
  raw`(?<label>.*10\.48550/arxiv\.`,
  raw`|(?:.*/)?(?:abs|pdf|html|src|ps|e-print|format|overview|arxiv(?:\.org)?`,
  raw`|pith|p|papers?|papers/[0-9]{4})/`,
  raw`|(?:(?:oai|arxiv(?:\.org)?|preprint|e-?prints?|corr|vol|abs|id)[:,./]{0,2}){0,5})`,
  raw`(?:${ARCHIVE}/(?=[0-9]{4}\.))?`,
  raw`(?<id>[0-9]{3,5}\.[0-9]{1,8}|(?!pith/|paper/)${ARCHIVE}/[0-9]{6,8})`,
  raw`(?:v(?<version>[0-9]{1,4}))?`,
  raw`(?:\.pdf|/|/integrity\.json|[\[(][a-z.-]{1,30}[\])]?)?`,
);
const ARXIV_SIGN = pattern(
  raw`xiv|abs/|pith|paper/|^${YEAR_MONTH}\.[0-9]{3}|^[0-9]{3}\.[0-9]{5}|^[0-9]{5}\.[0-9]{4}`,
  raw`|^(?:[a-z]{1,8}-[a-z]{2,4}|cs|math|nlin|physics)[./]`,
);
const PITH = whole(
  raw`(?<label>(?:(?:.*/)?(?:pith|paper|pith-number)/)?`,
  raw`(?:pithnumber:?)?(?:pith:(?:[0-9]{4}:)?)?)`,
  raw`(?<id>[a-z0-9]{4,30})(?:\.json|/.*)?`,
);
const PITH_SIGN = /pith|^\/?paper\//i;
const ADDRESS_END = whole(raw`/|.*\.json| ?#.*`);
const GROUPS = whole(raw`(?:\w{4} )+\w{2,4}|(?:\w{8} )+\w{2,8}`);
const DIGITS_AMONG_LETTERS = /^(?=.*\w[0-9][a-z])[a-z0-9 ]+$/;
const DOI = whole(
  raw`(?:doi[:/]? ?)?(?:[^ ?#]*/)?(10\.[0-9]{4,9}/[^ ?#]{1,200}?)`,
  raw`(?:/(?:abstract|full|meta|pdf)|\.pdf|/)?(?:[?#].*)?`,
);

/** Read a text as {kind, text, isCertain, version}, or null. The kind is "arxiv", "pith" or "doi". */
export function recognise(typed) {
  if (typed.length > TYPED_CHARACTERS) return null;
  const spaced = plainText(typed).replace(/[\s\x1c-\x1f\x85]+/g, " ");
  let start = 0;
  while (start < spaced.length && PUNCTUATION.includes(spaced[start])) start += 1;
  const text = withoutClosingPunctuation(spaced.slice(start));
  return arxiv(text) ?? doi(text) ?? pith(text);
}

export function withoutClosingPunctuation(text) {
  let end = text.length;
  while (end && PUNCTUATION.includes(text[end - 1])) end -= 1;
  return text.slice(0, end);
}

/** Decode %-escapes. Unlike decodeURIComponent, this takes a stray % and bytes that are not UTF-8. */
export function unquote(text) {
  return text.replace(/(?:%[0-9a-f]{2})+/gi, (run) => {
    const bytes = Uint8Array.from(run.slice(1).split("%"), (hex) => parseInt(hex, 16));
    return new TextDecoder().decode(bytes);
  });
}

function plainText(typed) {
  return Array.from(unquote(typed), (character) => character.normalize("NFKC")).join("")
    .replace(INVISIBLE, "").replace(DASH, "-")
    .replace(LABELLING_MACRO, "$1:").replace(OTHER_TEX, "").replaceAll("~", " ");
}

function beforeQuery(text) {
  return withoutClosingPunctuation(text.split(/[?#]/)[0]);
}

function arxiv(text) {
  const match = ARXIV.exec(beforeQuery(text).replace(DATE, "").replaceAll(" ", ""));
  if (!match) return null;
  const { label, id, version } = match.groups;
  return { kind: "arxiv", text: id.toLowerCase(), isCertain: ARXIV_SIGN.test(label + id), version: Number(version) || null };
}

function doi(text) {
  const found = DOI.exec(text)?.[1].toLowerCase();
  if (!found) return null;
  return { kind: found.startsWith("10.48550/") ? "arxiv" : "doi", text: found, isCertain: true, version: null };
}

function pith(text) {
  const match = PITH.exec(beforeQuery(text).replaceAll(" ", ""));
  if (!match) return null;
  const { label, id: number } = match.groups;
  const offsets = Array.from(text.matchAll(/[^ ]/g), ({ index }) => index);
  const end = offsets[label.length + number.length - 1] + 1;
  const [written, rest] = [text.slice(offsets[label.length], end), text.slice(end)];

  const hasDigit = /[0-9]/.test(number);
  const isCode = GROUPS.test(written) || DIGITS_AMONG_LETTERS.test(written);
  const signs = hasDigit + (number === number.toUpperCase()) + isCode;
  let needed = label || !rest || ADDRESS_END.test(rest) ? 0 : 1;
  if (written.includes(" ")) needed = label ? 1 : 2;
  if (signs < needed) return null;
  const isLong = number.length >= 24 && hasDigit && !written.includes(" ");
  return { kind: "pith", text: number.toUpperCase(), isCertain: PITH_SIGN.test(label) || isLong, version: null };
}
