// Judging each event of a bundle on its own, as in the generator's protocol/events.py.
import { canonical, digest, Rejection } from "./canonical.js";
import { at, instant, textAt } from "./documents.js";
import { signer } from "./keys.js";

export const INTEGRITY = "pith.integrity.v1";

/** Whether an event has the envelope of Pith's integrity.json, which the merge does not know. */
export function signsOnlyItsPayload({ type, body }) {
  return type === INTEGRITY && body.has("payload_sha256") && !body.has("content_sha256");
}

/** Verify an event, and return it with a `problem` if it is invalid. Its id is recomputed, never trusted. */
export async function judge(body, bundle, keyring) {
  const isObject = body instanceof Map;
  const hash = await (isObject ? digest(body, "signature", "content_sha256", "event_id") : digest(body));
  const event = {
    body,
    id: `sha256:${hash}`,
    type: textAt(body, "event_type"),
    time: instant(at(body, "created_at")),
    payload: at(body, "payload"),
    signerName: textAt(body, "signer", "signer_id"),
    fingerprint: "",
    problem: "",
  };
  if (!isObject) return { ...event, problem: "it is not an object" };
  const source = at(bundle, "canonical_record", "source");
  const isPayloadOnly = signsOnlyItsPayload(event);
  const signed = isPayloadOnly ? await digest(event.payload) : hash;
  const problem = isPayloadOnly ? payloadProblem(event, signed, source) : eventProblem(event, hash, bundle.get("pith_number"));
  if (problem) return { ...event, problem };
  try {
    const fingerprint = await signer(keyring, signed, isPayloadOnly ? body : body.get("signature"));
    if (![null, fingerprint].includes(at(body, "signer", "public_key_fingerprint"))) {
      return { ...event, problem: "it names a signer other than the key that signed it" };
    }
    return { ...event, fingerprint, isFinding: event.type === INTEGRITY && !namesAnotherPaper(event.payload, source) };
  } catch (error) {
    if (error instanceof Rejection) return { ...event, problem: error.message, revokedKey: error.revokedKey };
    throw error;
  }
}

function eventProblem({ body, id, type, time }, hash, number) {
  if (body.get("content_sha256") !== hash || body.get("event_id") !== id) return "its content does not match its hash";
  if (body.get("subject_pith_number") !== number) return "it is about another record";
  if (!type || !time) return "it lacks a type or a time";
  const isKnown = ["", "1"].includes(textAt(body, "schema_version").split(".")[0]);
  return isKnown ? "" : "its schema_version is an unknown major version";
}

function payloadProblem({ body, payload, time }, hash, source) {
  if (body.get("payload_sha256") !== hash) return "its content does not match its hash";
  if (at(payload, "arxiv_id") === null || namesAnotherPaper(payload, source)) return "it is about another record";
  return time ? "" : "it lacks a type or a time";
}

function namesAnotherPaper(payload, source) {
  const stated = [[at(payload, "arxiv_id"), source.get("id")], [at(payload, "paper_version"), source.get("version")]];
  return stated.some(([value, own]) => value !== null && canonical(value) !== canonical(own));
}
