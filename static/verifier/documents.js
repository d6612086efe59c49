// Reads parsed JSON and checks its shape, as in the generator's protocol/documents.py.
import { Rejection } from "./canonical.js";
import { ARXIV_ID } from "./signed-ids.js";

const EXCERPT_LENGTH = 600;
const TIMESTAMP = /^([12]\d{3}-\d\d-\d\d)T((?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d)(?:\.(\d{1,9}))?(Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)$/;

/** Return the value at a path of keys, or null. textAt, listAt and objectAt return an empty value instead. */
export const at = (value, ...path) => path.reduce((v, key) => (v instanceof Map ? v.get(key) ?? null : null), value);
export const isText = (value) => typeof value === "string";
export const textAt = (value, ...path) => (isText(at(value, ...path)) ? at(value, ...path) : "");
export const listAt = (value, ...path) => (Array.isArray(at(value, ...path)) ? at(value, ...path) : []);
export const objectAt = (value, ...path) => (at(value, ...path) instanceof Map ? at(value, ...path) : new Map());

/** Cut a text by code points, as Python does. */
export const firstCharacters = (text, count) => [...text.slice(0, 2 * count)].slice(0, count).join("");
/** Whether an abstract's excerpt may stop short. */
export const isCut = (excerpt) => firstCharacters(excerpt, EXCERPT_LENGTH - 1) !== excerpt;

/** Return a timestamp in a UTC form that sorts by time, or "" if it is invalid. */
export function instant(timestamp) {
  const [, day, time, fraction = "", zone] = (isText(timestamp) && TIMESTAMP.exec(timestamp)) || [];
  if (!day || !new Date(day).toJSON()?.startsWith(day)) return "";
  return new Date(`${day}T${time}${zone}`).toJSON().slice(0, 20) + fraction.padEnd(6, "0").slice(0, 6);
}

/** Return "bundle", "record" or null. */
export function kindOf(value) {
  if (!(value instanceof Map)) return null;
  if (value.get("bundle_type") === "pith_open_graph_bundle" || value.has("bundle_signature")) return "bundle";
  const hasParts = value.has("receipt") && value.has("canonical_record");
  return value.get("record_type") === "pith_number_record" || hasParts ? "record" : null;
}

const equals = (wanted) => (value) => value === wanted;
const matches = (pattern) => (value) => isText(value) && new RegExp(`^(?:${pattern})$`, "s").test(value);
const optional = (test) => (value) => value === undefined || test(value);
const isObject = (value) => value instanceof Map;
const isKnownVersion = matches("1(\\..*)?");

const COMMON = {
  pith_number: matches("pith:\\d{4}:[A-Z2-7]{26}"),
  canonical_sha256: isText,
  canonical_record: {
    schema_version: isKnownVersion,
    source: {
      kind: equals("arxiv"),
      id: matches(ARXIV_ID),
      version: (value) => typeof value === "bigint" && value >= 1 && value <= 9999,
    },
    metadata: {
      primary_cat: isText,
      submitted_at: instant,
      title_canon_sha256: isText,
      cross_cats_sorted: optional((value) => Array.isArray(value) && value.every(isText)),
      license: optional((value) => value === null || isText(value)),
    },
  },
};

const SHAPES = {
  bundle: {
    ...COMMON,
    bundle_type: equals("pith_open_graph_bundle"),
    bundle_version: isKnownVersion,
    events: Array.isArray,
    built_at: instant,
    state: { state_version: isKnownVersion, state_sha256: isText },
    bundle_signature: isObject,
  },
  record: { ...COMMON, record_type: equals("pith_number_record"), schema_version: isKnownVersion, receipt: isObject },
};

/** Throw a Rejection unless the value has the fields of its kind. */
export function requireShape(value, kind) {
  conform(value, SHAPES[kind], kind);
}

function conform(value, shape, where) {
  const test = typeof shape === "function" ? shape : isObject;
  if (!test(value)) {
    throw new Rejection(`${where} is missing, or is not of a known form or version`);
  }
  for (const [name, part] of Object.entries(shape)) conform(value.get(name), part, `${where}.${name}`);
}
