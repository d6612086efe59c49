// Parses strict JSON, and writes it as Python does for hashing. JSON.parse would hide repeated keys and lose how a
// number was written, so objects become Maps, integers BigInts and floats Numbers.
import { FILE_BYTES, INTEGER_DIGITS, NESTING } from "./limits.js";

/** The file is invalid. Any other error means that it could not be checked. */
export class Rejection extends Error {}

/** The file is not JSON at all, as when a download is cut short. */
export class NotJson extends Rejection {}

const TOKEN = /[ \t\n\r]*([{}[\]:,"]|true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|$)/y;
const LITERALS = new Map([["true", true], ["false", false], ["null", null]]);

/** Parse bytes as strict JSON, or throw a Rejection. */
export function parse(bytes) {
  if (bytes.length > FILE_BYTES) throw new Rejection("larger than the limit of 16 MiB");
  const text = decode(bytes);
  let position = 0;
  const broken = () => new NotJson(`not JSON, at character ${position}`);

  function next() {
    TOKEN.lastIndex = position;
    const match = TOKEN.exec(text);
    if (!match) throw broken();
    position = TOKEN.lastIndex;
    return match[1];
  }

  function string() {
    const start = position - 1;
    while (position < text.length && text[position] !== '"') position += text[position] === "\\" ? 2 : 1;
    let value;
    try {
      value = JSON.parse(text.slice(start, ++position));
    } catch {
      throw broken();
    }
    if (/\p{Surrogate}/u.test(value)) throw new Rejection("a string holds half of a surrogate pair");
    return value;
  }

  function members(closer, depth, read) {
    if (depth > NESTING) throw new Rejection(`nested deeper than the limit of ${NESTING} levels`);
    let token = next();
    if (token === closer) return;
    for (;;) {
      read(token);
      token = next();
      if (token === closer) return;
      if (token !== ",") throw broken();
      token = next();
    }
  }

  function value(token, depth) {
    if (token === '"') return string();
    if (LITERALS.has(token)) return LITERALS.get(token);
    if (/^[-\d]/.test(token)) return number(token);
    if (token === "[") {
      const list = [];
      members("]", depth, (first) => list.push(value(first, depth + 1)));
      return list;
    }
    if (token !== "{") throw broken();
    const object = new Map();
    members("}", depth, (first) => {
      if (first !== '"') throw broken();
      const key = string();
      if (object.has(key)) throw new Rejection(`the key “${key.slice(0, 60)}” is repeated in one object`);
      if (next() !== ":") throw broken();
      object.set(key, value(next(), depth + 1));
    });
    return object;
  }

  const result = value(next(), 1);
  if (next() !== "") throw broken();
  return result;
}

function decode(bytes) {
  const [first, second] = bytes;
  let encoding = "utf-8";
  if (first === 0xfe || first === 0) encoding = "utf-16be";
  else if (first === 0xff || second === 0) encoding = "utf-16le";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new NotJson(`not JSON: it is not valid ${encoding.toUpperCase()}`);
  }
}

function number(token) {
  if (/[.eE]/.test(token)) {
    if (!Number.isFinite(Number(token))) throw new Rejection(`${token.slice(0, 30)} is not a finite number`);
    return Number(token);
  }
  if (token.replace("-", "").length > INTEGER_DIGITS) {
    throw new Rejection(`an integer is past the limit of ${INTEGER_DIGITS} digits`);
  }
  return BigInt(token);
}

/** Write JSON with sorted keys and no spaces. */
export function canonical(value) {
  if (typeof value === "bigint") return String(value);
  if (typeof value === "number") return pythonFloat(value);
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  if (!(value instanceof Map)) return JSON.stringify(value);
  const keys = [...value.keys()].sort(byCodePoint);
  return `{${keys.map((key) => `${JSON.stringify(key)}:${canonical(value.get(key))}`).join(",")}}`;
}

// Both languages print the shortest digits that read back. They differ in where the point goes.
function pythonFloat(value) {
  if (Object.is(value, -0)) return "-0.0";
  const [digits, exponent] = value.toExponential().split("e");
  if (exponent < -4 || exponent >= 16) return `${digits}e${exponent[0]}${exponent.slice(1).padStart(2, "0")}`;
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

/** Compare strings as Python does. JavaScript's order is by UTF-16 unit, which puts emoji before U+FFFF. */
export function byCodePoint(left, right) {
  let at = 0;
  while (at < left.length && left[at] === right[at]) at += 1;
  return (left.codePointAt(at) ?? -1) - (right.codePointAt(at) ?? -1);
}

const toHex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
export const fromHex = (hex) => Uint8Array.from(hex.match(/../g), (pair) => parseInt(pair, 16));
export const sha256 = async (bytes) => toHex(new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)));

/** Hash a value's canonical JSON, without the keys in `leftOut`. */
export function digest(value, ...leftOut) {
  const kept = leftOut.length ? new Map([...value].filter(([key]) => !leftOut.includes(key))) : value;
  return sha256(new TextEncoder().encode(canonical(kept)));
}

/** Collapse white space as Python's str.split() does, which is not quite \s. */
const singleSpaced = (text) => text.split(/[\p{White_Space}\x1c-\x1f]+/u).filter(Boolean).join(" ");
/** Hash a text, ignoring case and spacing. */
export const textDigest = (text) => sha256(new TextEncoder().encode(singleSpaced(text).toLowerCase()));
