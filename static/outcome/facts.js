// What the marks of a record's page must say, as in the generator's format/page/facts.py.
import { sha256, singleSpaced } from "../verifier/canonical.js";
import { at, instant, listAt, textAt } from "../verifier/documents.js";
import { LISTED_CATEGORIES } from "../verifier/limits.js";
import { aboutVersion, findingsOf, NO_EVENTS } from "../verifier/findings.js";
import { fact, findingFacts, momentText, statementFacts, texFact } from "./statements.js";

const ROOT = "../../";
const LICENCE_NAMES = new Map([
  ["arxiv.org/licenses/nonexclusive-distrib/1.0/", "arXiv non-exclusive licence"],
  ["creativecommons.org/publicdomain/zero/1.0/", "CC0 1.0"],
]);

/** Return the link from a record's page to its signed file. */
export const signedFile = ({ suffix, merged }) => `${ROOT}pith/${suffix}${merged ? "/bundle" : ""}.json`;

/**
 * Return every fact but the authors and the abstract, which a page may show in more than one way. `events` are the
 * separate events of the paper.
 */
export async function factsOf(verdict, events = []) {
  const { signed, suffix, arxivId, arxiv, title, fingerprint, merged } = verdict;
  const metadata = at(signed, "canonical_record", "metadata");
  const submitted = metadata.get("submitted_at").slice(0, 10);
  // The year in a receipt's number is unsigned.
  const number = merged ? signed.get("pith_number") : `pith:${submitted.slice(0, 4)}:${suffix}`;
  const doi = `10.48550/arxiv.${arxivId}`;
  const licence = textAt(metadata, "license");
  const categories = [...new Set([metadata.get("primary_cat"), ...listAt(metadata, "cross_cats_sorted")])].filter(Boolean);
  const version = at(signed, "canonical_record", "source", "version");
  const findings = findingsOf(merged ?? NO_EVENTS, aboutVersion(events, version));
  return [
    texFact("title", singleSpaced(title) ? title : `arXiv:${arxiv}`),
    fact("pith-number", number, `https://pith.science/pith/${suffix}`),
    fact("arxiv", `arXiv:${arxiv}`),
    fact("arxiv", arxiv, `https://arxiv.org/abs/${arxiv}`),
    fact("arxiv", "PDF", `https://arxiv.org/pdf/${arxiv}`),
    fact("doi", doi, `https://doi.org/${doi}`),
    ...(await Promise.all(categories.map(async (code, index) => fact("category", code, index < LISTED_CATEGORIES ? await categoryLink(code) : "")))),
    fact("submitted", submitted),
    fact("licence", licenceName(licence) || "Not stated", /^https?:\/\/[\w./-]+$/.test(licence) ? licence : ""),
    fact("key", fingerprint),
    fact("signed-file", merged ? "Signed bundle" : "Record", signedFile(verdict)),
    ...findingFacts(findings, merged?.current("correction").length ?? 0, events, version),
    ...(merged ? bundleFacts(verdict, findings) : [fact("verdict", "Receipt only."), fact("integrity", "Not known.")]),
  ];
}

function* bundleFacts({ signed, merged, checks, replayed }, findings) {
  const built = momentText(instant(signed.get("built_at")));
  const warnings = checks.filter(({ outcome }) => outcome === "warning");
  yield fact("verdict", "Verified.");
  if (warnings.length) yield fact("verdict", warnings.length === 1 ? "There is a warning." : "There are warnings.");
  for (const { detail } of warnings) yield fact("warning", `Warning: ${detail.split(": ")[0]}`);
  yield fact("built", built);
  yield fact("state-hash", at(signed, "state", "state_sha256"));
  yield fact("replay", replayed ? "Reproduced the signed state" : "Did not reproduce the signed state, which is published as signed");
  yield* statementFacts(signed, merged, built, findings);
}

async function categoryLink(code) {
  const slug = code.toLowerCase();
  const isPlain = slug.length <= 40 && /^[a-z0-9]+([.-][a-z0-9]+)*$/.test(slug);
  return `${ROOT}browse/category/${isPlain ? slug : `x-${(await sha256(new TextEncoder().encode(code))).slice(0, 12)}`}/`;
}

function licenceName(url) {
  const [, kind, version] = /^https?:\/\/creativecommons\.org\/licenses\/([a-z-]+)\/(\d\.\d)\/?$/.exec(url) ?? [];
  return kind ? `CC ${kind.toUpperCase()} ${version}` : LICENCE_NAMES.get(/:\/\/(.*)/s.exec(url)?.[1]) ?? url;
}
