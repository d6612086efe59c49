// Ed25519 through WebCrypto, with pinned keys only.
import { fromHex, Rejection, sha256 } from "./canonical.js";
import { at, isText, textAt } from "./documents.js";

/** Import the pinned keys. Throws if this browser cannot check signatures. */
export async function importKeys(hexKeys) {
  if (!globalThis.crypto?.subtle) {
    throw new Error("Browsers offer cryptography only on pages served over HTTPS.");
  }
  try {
    return await Promise.all(hexKeys.map(fromHex).map(async (raw) => ({
      fingerprint: (await sha256(raw)).slice(0, 32),
      key: await crypto.subtle.importKey("raw", raw, "Ed25519", false, ["verify"]),
    })));
  } catch {
    throw new Error("This browser cannot check Ed25519 signatures. Try a newer one.");
  }
}

/** Return the fingerprint of the trusted key that made `signature`, or throw a Rejection. */
export async function signer({ keys, revoked }, digestHex, signature) {
  const encoded = at(signature, "signature_b64");
  if (!isText(encoded) || !/^[A-Za-z0-9+/]*={0,2}$/.test(encoded) || encoded.length % 4) {
    throw new Rejection("the signature is missing or is not base64");
  }
  if (!/^[A-Za-z0-9+/]{85}[AQgw]==$/.test(encoded)) {
    throw new Rejection("the signature is not 64 bytes in standard base64");
  }
  const bytes = Uint8Array.from(atob(encoded), (character) => character.charCodeAt(0));
  for (const { fingerprint, key } of keys) {
    if (await crypto.subtle.verify("Ed25519", key, bytes, fromHex(digestHex))) return fingerprint;
  }
  // The stated fingerprint is unsigned, so it only chooses the words of a rejection.
  const stated = textAt(signature, "public_key_fingerprint");
  if (revoked.includes(stated)) throw Object.assign(new Rejection(`signed by the revoked key ${stated}`), { revokedKey: stated });
  const isUnknown = /^[0-9a-f]{32}$/.test(stated) && !keys.some(({ fingerprint }) => fingerprint === stated);
  throw Object.assign(new Rejection("no trusted key made this signature"), { unknownKey: isUnknown && stated });
}
