// From bytes to a verdict: the required checks of the generator's protocol/verify.py, in its order.
import { canonical, digest, parse, Rejection, textDigest } from "./canonical.js";
import { at, instant, isText, kindOf, requireShape, textAt } from "./documents.js";
import { suffixOf } from "./identifiers.js";
import { importKeys, signer } from "./keys.js";
import { EVENTS } from "./limits.js";

// Throws only when nothing could be decided, as in a browser without Ed25519.
export async function verify(bytes, hexKeys) {
  const keys = await importKeys(hexKeys);
  const checks = [];
  const begin = (name, detail) => checks.push({ name, detail, outcome: "passed" });
  try {
    begin("json", "The file is strict JSON, within the limits");
    const value = parse(bytes);
    begin("shape", "It has the fields of a known version of the format");
    const kind = kindOf(value);
    demand(kind, "neither a Pith bundle nor a Pith record");
    requireShape(value, kind);
    const found = await (kind === "bundle" ? checkBundle : checkRecord)(value, keys, begin);
    const source = at(value, "canonical_record", "source");
    const arxiv = `${source.get("id")}v${source.get("version")}`;
    return { checks, suffix: value.get("pith_number").slice(-26), arxiv, ...found };
  } catch (error) {
    if (!(error instanceof Rejection)) throw error;
    Object.assign(checks.at(-1), { outcome: "failed", detail: error.message });
    return { status: "rejected", checks };
  }
}

async function checkBundle(bundle, keys, begin) {
  demand(bundle.get("events").length <= EVENTS, `more than the limit of ${EVENTS} events`);
  begin("bundle-hash", "The bundle matches its hash");
  const hash = await digest(bundle, "bundle_signature");
  demand(at(bundle, "bundle_signature", "bundle_sha256") === hash, "the content was changed after signing");
  begin("bundle-signature", "A trusted key signed that hash");
  const fingerprint = await signer(keys, hash, bundle.get("bundle_signature"));
  await checkIdentity(bundle, begin);

  begin("record-created", "A trusted key signed the record’s creation");
  const number = bundle.get("pith_number");
  const judged = await Promise.all(bundle.get("events").map((body) => validEvent(body, number, keys)));
  const events = judged.filter(Boolean);
  const creations = events.filter((event) => event.type === "record_created");
  demand(creations.length, "there is no valid record_created event");
  begin("receipt", "A trusted key signed the receipt");
  for (const { body } of creations) await checkReceipt(at(body, "payload", "receipt"), bundle, keys);
  begin("state-hash", "The state matches its hash");
  const state = bundle.get("state");
  demand((await digest(state, "state_sha256")) === state.get("state_sha256"), "the state does not match state_sha256");
  begin("copies", "All copies of the record’s identity agree");
  checkCopies(bundle, creations, events);
  return { status: "verified", fingerprint, title: currentTitle(events), unusedEvents: judged.length - events.length };
}

async function checkRecord(record, keys, begin) {
  await checkIdentity(record, begin);
  begin("receipt", "A trusted key signed the receipt");
  const fingerprint = await checkReceipt(record.get("receipt"), record, keys);
  begin("title", "The title matches its signed hash");
  const signed = at(record, "canonical_record", "metadata", "title_canon_sha256");
  const titles = [at(record, "paper", "title"), at(record, "graph_snapshot", "paper", "title")];
  for (const title of titles) {
    demand(isText(title) && (await textDigest(title)) === signed, "a copy of the title does not match the signed hash");
  }
  begin("copies", "All copies of the record’s identity agree");
  const source = at(record, "canonical_record", "source");
  agree(record, ["source"], source);
  agree(record, ["graph_snapshot", "source"], source);
  return { status: "receipt-only", fingerprint, title: titles[0], unusedEvents: 0 };
}

async function checkIdentity(document, begin) {
  begin("canonical-hash", "The canonical record matches its hash");
  const hash = await digest(document.get("canonical_record"));
  demand(document.get("canonical_sha256") === hash, "the canonical record does not match canonical_sha256");
  begin("identifier", "The Pith Number follows from that hash");
  demand(document.get("pith_number").endsWith(suffixOf(hash)), "the Pith Number is not the canonical record’s");
}

function checkReceipt(receipt, document, keys) {
  const hash = document.get("canonical_sha256");
  demand(at(receipt, "canonical_sha256") === hash, "the receipt is missing or is for another record");
  return signer(keys, hash, receipt);
}

function checkCopies(bundle, creations, events) {
  const [number, record] = [bundle.get("pith_number"), bundle.get("canonical_record")];
  const source = record.get("source");
  agree(bundle, ["short_pith_number"], `pith:${number.slice(-26, -18)}`);
  agree(bundle, ["source"], source);
  agree(bundle, ["state", "pith_number"], number);
  agree(bundle, ["state", "current", "canonical_record"], record);
  for (const { body } of creations) {
    agree(body, ["payload", "canonical_record"], record);
    agree(body, ["payload", "canonical_sha256"], bundle.get("canonical_sha256"));
    for (const field of ["kind", "id", "version"]) agree(body, ["payload", `source_${field}`], source.get(field));
  }
  const copy = ["payload", "graph_snapshot", "source"];
  for (const { type, body } of events) {
    if (type === "graph_snapshot" && at(body, ...copy) !== null) agree(body, copy, source);
  }
}

async function validEvent(body, number, keys) {
  if (!(body instanceof Map)) return null;
  const hash = await digest(body, "signature", "content_sha256", "event_id");
  const event = { body, id: `sha256:${hash}`, type: textAt(body, "event_type"), time: instant(body.get("created_at")) };
  const fits = body.get("content_sha256") === hash && body.get("event_id") === event.id
    && body.get("subject_pith_number") === number && event.type && event.time
    && ["", "1"].includes(textAt(body, "schema_version").split(".")[0]);
  if (!fits) return null;
  try {
    const fingerprint = await signer(keys, hash, body.get("signature"));
    if (![null, fingerprint].includes(at(body, "signer", "public_key_fingerprint"))) return null;
    return { ...event, signer: `${fingerprint} ${textAt(body, "signer", "signer_id")}` };
  } catch (error) {
    if (error instanceof Rejection) return null;
    throw error;
  }
}

function currentTitle(events) {
  const superseded = new Set(events.flatMap(({ body, signer }) => {
    const named = body.get("supersedes");
    return Array.isArray(named) ? named.filter(isText).map((id) => `${id} ${signer}`) : [];
  }));
  const latest = events
    .filter(({ type, id, signer }) => type === "graph_snapshot" && !superseded.has(`${id} ${signer}`))
    .sort((a, b) => (a.time + a.id < b.time + b.id ? -1 : 1))
    .at(-1);
  return textAt(latest?.body, "payload", "graph_snapshot", "paper", "title");
}

function agree(holder, path, original) {
  demand(canonical(at(holder, ...path)) === canonical(original), `${path.join(".")} disagrees with the signed original`);
}

function demand(holds, detail) {
  if (!holds) throw new Rejection(detail);
}
