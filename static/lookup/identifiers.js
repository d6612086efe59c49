// Identifiers as people type them, as in the generator's protocol/identifiers.py.
import { recognise, YEAR_MONTH } from "./grammar.js";
import { ARXIV_ID } from "../verifier/signed-ids.js";

const WHOLE_ARXIV_ID = new RegExp(`^${ARXIV_ID}$`);
const PREFIX = /^[A-Z2-7]{8,26}$/;
// Ids have had five digits after the full stop since January 2015, and began in April 2007.
const LOST_ZERO = new RegExp(`^(?=1[5-9]|[2-9])${YEAR_MONTH}\\.(?=[0-9]{4}$)|^(?=[7-9](?:0[1-9]|1[0-2])\\.[0-9]{4}$)`);

/** Return {prefix} for a Pith Number, {arxivId, version} for an arXiv id, or null. */
export function parseIdentifier(typed) {
  const reading = recognise(typed);
  if (reading?.kind === "arxiv") {
    const arxivId = reading.text.replace(LOST_ZERO, "$&0");
    if (WHOLE_ARXIV_ID.test(arxivId)) return { arxivId: arxivId.replace(/\.[a-z-]+\//, "/"), version: reading.version };
  }
  return reading?.kind === "pith" && PREFIX.test(reading.text) ? { prefix: reading.text } : null;
}
