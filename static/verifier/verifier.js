// Verifies a bundle or a record, with the checks of the generator's protocol/verify.py in its order.
import { advise } from "./advisories.js";
import { canonical, digest, NotJson, parse, Rejection, textDigest } from "./canonical.js";
import { at, isText, kindOf, listAt, requireShape, textAt } from "./documents.js";
import { judge } from "./events.js";
import { checkIntegrityFile } from "./integrity-file.js";
import { suffixOf } from "./signed-ids.js";
import { importKeys, signer } from "./keys.js";
import { EVENTS } from "./limits.js";
import { CREATED, merge, replay, SNAPSHOT } from "./merge.js";

// A mirror's other files, each by fields that it has. None has a signature over the whole.
const UNSIGNED_FILES = {
  "a record's state": ["state_type", "state_sha256", "pith_number"],
  "a record's list of events": ["event_type", "subject_pith_number"],
  "a record's graph snapshot": ["paper", "source", "claims", "verdict"],
  "an integrity report with no signed finding": ["integrity", "arxiv_id", "pith_number"],
  "a list of mirrors": ["manifest_type", "mirrors"],
  "a mirror's index": ["root_digest", "shards"],
  "a public key": ["public_key_hex", "fingerprint_sha256_hex"],
};

/**
 * Return the verdict on a file. A record or a bundle that passes has the file as `signed`, and a bundle its events as
 * `merged`. An integrity file has its `events`. Throw only when nothing could be decided, as in a browser without Ed25519.
 */
export async function verify(bytes, hexKeys, revoked = [], revokedHexKeys = []) {
  const keyring = { keys: await importKeys(hexKeys), revoked, withheld: await importKeys(revokedHexKeys) };
  const checks = [];
  // A check counts as passed once it begins. A Rejection fails the latest.
  const begin = (name, detail) => checks.push({ name, detail, outcome: "passed" });
  try {
    begin("json", "The file is strict JSON, within the limits");
    const value = parse(bytes);
    begin("shape", "It has the fields of a known version of the format");
    const kind = kindOf(value);
    if (!kind && isIntegrityFile(value)) {
      const { advisories, ...found } = await checkIntegrityFile(value, keyring, begin);
      return { checks: [...checks, ...advisories], ...found };
    }
    if (!kind) throw rejectionOfOtherJson(value);
    requireShape(value, kind);
    const check = kind === "bundle" ? checkBundle : checkRecord;
    const { advisories = [], paper, ...found } = await check(value, keyring, begin);
    const source = at(value, "canonical_record", "source");
    // An old id may name a subject class, which arXiv's addresses leave out.
    const arxivId = source.get("id").replace(/\.[A-Za-z-]+\//, "/");
    const [title, authors] = ["title", "authors_text"].map((field) => textAt(paper, field));
    return { checks: [...checks, ...advisories], signed: value, title, authors, arxivId, version: source.get("version"), ...found };
  } catch (error) {
    if (!(error instanceof Rejection)) throw error;
    const { message, unknownKey, revokedKey, isUnsigned } = error;
    const advice = `. It claims the key ${unknownKey}. If you have checked elsewhere that this key is Pith’s, ` +
      "pass it to pith-mirror verify with --trust-key. A mirror pins it with trust.pith_keys";
    Object.assign(checks.at(-1), { outcome: "failed", detail: message + (unknownKey ? advice : "") });
    return { status: "rejected", checks, revokedKey, isUnsigned, isNotJson: error instanceof NotJson };
  }
}

/** Whether parsed JSON claims to hold signed findings. With no event, it holds none. */
function isIntegrityFile(value) {
  const events = listAt(value, "events");
  return events.some((event) => at(event, "payload_sha256") !== null) || (events.length > 0 && value.has("arxiv_id") && value.has("integrity"));
}

function rejectionOfOtherJson(value) {
  const first = Array.isArray(value) ? value[0] : value;
  const [kind] = Object.entries(UNSIGNED_FILES).find(([, fields]) => first instanceof Map && fields.every((field) => first.has(field))) ?? [];
  if (!kind) return new Rejection("neither a Pith bundle nor a Pith record");
  const detail = `this looks like ${kind}, which is not signed by itself. Check a record's bundle.json, which its page offers as "Signed bundle"`;
  return Object.assign(new Rejection(detail), { isUnsigned: true });
}

async function checkBundle(bundle, keyring, begin) {
  rejectUnless(bundle.get("events").length <= EVENTS, `more than the limit of ${EVENTS} events`);
  begin("bundle-hash", "The bundle matches its hash");
  const hash = await digest(bundle, "bundle_signature");
  rejectUnless(at(bundle, "bundle_signature", "bundle_sha256") === hash, "the content was changed after signing");
  begin("bundle-signature", "A trusted key signed that hash");
  const fingerprint = await signer(keyring, hash, bundle.get("bundle_signature"));
  await checkIdentity(bundle, begin);

  begin("record-created", "A trusted key signed the record’s creation");
  const merged = merge(await Promise.all(bundle.get("events").map((body) => judge(body, bundle, keyring))));
  const creations = merged.valid.filter(({ type }) => type === CREATED);
  if (!creations.length) {
    const revokedKey = merged.invalid.find(({ type }) => type === CREATED)?.revokedKey;
    throw Object.assign(new Rejection("there is no valid record_created event"), { revokedKey });
  }
  begin("receipt", "A trusted key signed the receipt");
  for (const { body } of creations) await checkReceipt(at(body, "payload", "receipt"), bundle, keyring);
  begin("state-hash", "The state matches its hash");
  const state = bundle.get("state");
  rejectUnless((await digest(state, "state_sha256")) === state.get("state_sha256"), "the state does not match state_sha256");
  begin("copies", "All copies of the record’s identity agree");
  checkCopies(bundle, creations, merged.valid);

  const replayed = (await digest(replay(bundle, merged))) === state.get("state_sha256");
  const advisories = await advise(bundle, merged, replayed);
  return { status: "verified", fingerprint, paper: at(merged.snapshot, "paper"), merged, advisories };
}

async function checkRecord(record, keyring, begin) {
  await checkIdentity(record, begin);
  begin("receipt", "A trusted key signed the receipt");
  const fingerprint = await checkReceipt(record.get("receipt"), record, keyring);
  begin("title", "The title matches its signed hash");
  const signed = at(record, "canonical_record", "metadata", "title_canon_sha256");
  const titles = [at(record, "paper", "title"), at(record, "graph_snapshot", "paper", "title")];
  for (const title of titles) {
    rejectUnless(isText(title) && (await textDigest(title)) === signed, "a copy of the title does not match the signed hash");
  }
  begin("copies", "All copies of the record’s identity agree");
  const source = at(record, "canonical_record", "source");
  requireCopy(record, ["source"], source);
  requireCopy(record, ["graph_snapshot", "source"], source);
  return { status: "receipt-only", fingerprint, paper: record.get("paper") };
}

async function checkIdentity(document, begin) {
  begin("canonical-hash", "The canonical record matches its hash");
  const hash = await digest(document.get("canonical_record"));
  rejectUnless(document.get("canonical_sha256") === hash, "the canonical record does not match canonical_sha256");
  begin("identifier", "The Pith Number follows from that hash");
  rejectUnless(document.get("pith_number").endsWith(suffixOf(hash)), "the Pith Number is not the canonical record’s");
}

function checkReceipt(receipt, document, keyring) {
  const hash = document.get("canonical_sha256");
  rejectUnless(at(receipt, "canonical_sha256") === hash, "the receipt is missing or is for another record");
  return signer(keyring, hash, receipt);
}

function checkCopies(bundle, creations, events) {
  const [number, record] = [bundle.get("pith_number"), bundle.get("canonical_record")];
  const source = record.get("source");
  requireCopy(bundle, ["short_pith_number"], `pith:${number.slice(-26, -18)}`);
  requireCopy(bundle, ["source"], source);
  requireCopy(bundle, ["state", "pith_number"], number);
  requireCopy(bundle, ["state", "current", "canonical_record"], record);
  for (const { body } of creations) {
    requireCopy(body, ["payload", "canonical_record"], record);
    requireCopy(body, ["payload", "canonical_sha256"], bundle.get("canonical_sha256"));
    for (const field of ["kind", "id", "version"]) requireCopy(body, ["payload", `source_${field}`], source.get(field));
  }
  const copy = ["payload", "graph_snapshot", "source"];
  for (const { type, body } of events) {
    if (type === SNAPSHOT && at(body, ...copy) !== null) requireCopy(body, copy, source);
  }
}

function requireCopy(holder, path, original) {
  rejectUnless(canonical(at(holder, ...path)) === canonical(original), `${path.join(".")} disagrees with the signed original`);
}

function rejectUnless(holds, detail) {
  if (!holds) throw new Rejection(detail);
}
