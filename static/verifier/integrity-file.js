// Verifies the findings that Pith signs apart from any bundle, as in the generator's protocol/integrity_file.py.
import { digest, Rejection } from "./canonical.js";
import { at, textAt } from "./documents.js";
import { INTEGRITY } from "./events.js";
import { ARXIV_ID } from "./signed-ids.js";
import { signer } from "./keys.js";
import { EVENTS } from "./limits.js";

/** Return the verdict on an integrity file, with its findings and withdrawals as `events`, or throw a Rejection. */
export async function checkIntegrityFile(file, keyring, begin) {
  const arxivId = paperOf(file);
  if (!arxivId) throw new Rejection("arxiv_id is missing, or is no arXiv id");
  if (file.get("events").length > EVENTS) throw new Rejection(`more than the limit of ${EVENTS} events`);
  begin("events", "A trusted key signed each finding, and each is about this paper");
  const [trusted, warnings] = [[], []];
  let revokedKey;
  for (const [index, body] of file.get("events").entries()) {
    const name = `event ${index + 1}`;
    const event = await signedEvent(body, arxivId, keyring).catch((error) => {
      throw error instanceof Rejection ? new Rejection(`${name} is invalid: ${error.message}`) : error;
    });
    if (keyring.revoked.includes(event.fingerprint)) {
      revokedKey ??= event.fingerprint;
      warnings.push(`${name} is withheld: signed by the revoked key ${event.fingerprint}`);
    } else {
      trusted.push(event);
      if (event.type !== INTEGRITY) warnings.push(`${name} is left out: its type is unknown`);
    }
  }
  if (!trusted.length) throw Object.assign(new Rejection(warnings[0]), { revokedKey });
  return {
    status: "findings-only",
    arxivId,
    fingerprint: trusted[0].fingerprint,
    events: trusted.filter(({ type }) => type === INTEGRITY),
    advisories: warnings.map((detail) => ({ name: "events", outcome: "warning", detail })),
  };
}

function paperOf(holder) {
  const id = textAt(holder, "arxiv_id");
  return new RegExp(`^(?:${ARXIV_ID})$`).test(id) ? id.replace(/\.[A-Za-z-]+\//, "/") : "";
}

/** Return an event that a trusted or a revoked key signed, or throw a Rejection. */
async function signedEvent(body, arxivId, { keys, withheld, revoked }) {
  const [payload, hash] = [at(body, "payload"), at(body, "payload_sha256")];
  if (!(payload instanceof Map) || hash !== (await digest(payload))) throw new Rejection("its content does not match its hash");
  // Pith's events name no key, so only the revoked keys themselves can tell a withheld event from a forged one.
  const fingerprint = await signer({ keys: [...keys, ...withheld], revoked }, hash, body).catch((error) => {
    const isUnpinned = error.revokedKey && !withheld.some((key) => key.fingerprint === error.revokedKey);
    if (isUnpinned) return error.revokedKey;
    throw error;
  });
  const [type, version] = [textAt(payload, "event_type"), at(payload, "paper_version")];
  if (type === INTEGRITY) {
    if (paperOf(payload) !== arxivId) throw new Rejection("it is about another paper");
    const isVersion = typeof version === "bigint" && version >= 1 && version <= 9999;
    if (version !== null && !isVersion) throw new Rejection("its paper_version is no version");
  }
  return { type, payload, hash, version, fingerprint };
}
