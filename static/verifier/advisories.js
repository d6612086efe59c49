// Checks that only warn, in the order and the words of the generator's protocol/advisories.py.
import { byCodePoint, digest, textDigest } from "./canonical.js";
import { at, firstCharacters, isCut, objectAt, textAt } from "./documents.js";
import { INTEGRITY } from "./events.js";
import { KNOWN_TYPES, MERGE_VERSION } from "./merge.js";

const COUNTED_BLOCKS = { claims: "count", references: "count", author_claims: "count", formal_canon: "evidence_count" };

const quoted = (name) => `'${firstCharacters(name, 80).replace(/[^ -~]/gu, "?")}'`;
const unless = (holds, warning) => (holds ? [] : [warning]);

function outcomes(name, meaning, warnings) {
  if (!warnings.length) return [{ name, outcome: "passed", detail: meaning }];
  return warnings.map((detail) => ({ name, outcome: "warning", detail }));
}

/** Run the checks that only warn on a verified bundle, and return their outcomes. */
export async function advise(bundle, merged, replayed) {
  const metadata = at(bundle, "canonical_record", "metadata");
  const { snapshot } = merged;
  const [title, abstract] = ["title", "abstract_excerpt"].map((field) => textAt(snapshot, "paper", field));
  const version = textAt(bundle, "merge_version");
  const checks = [
    outcomes("events", "Every event is valid and of a known type", eventProblems(merged)),
    outcomes("merge-version", "The merge rule is a known one", unless(version === MERGE_VERSION, `unknown merge_version ${quoted(version)}`)),
    outcomes("replay", "Our replay of the events gives the same state", unless(replayed, "our replay of the events did not reproduce Pith's state")),
    outcomes("year", "The year in the number is the year of submission", unless(
      bundle.get("pith_number").split(":")[1] === metadata.get("submitted_at").slice(0, 4),
      "the year in the Pith Number is not the year of submission",
    )),
    outcomes("title", "The title matches its signed hash", unless(
      (await textDigest(title)) === metadata.get("title_canon_sha256"),
      "the snapshot's title is missing or does not match the canonical record's title hash",
    )),
  ];
  if (abstract && !isCut(abstract)) {
    checks.push(outcomes("abstract", "The abstract matches its signed hash", unless(
      (await textDigest(abstract)) === metadata.get("abstract_canon_sha256"),
      "the snapshot's abstract does not match the canonical record's abstract hash",
    )));
  }
  if (snapshot.size) checks.push(outcomes("snapshot-hashes", "The snapshot’s blocks match their hashes", await snapshotProblems(snapshot)));
  return checks.flat();
}

function eventProblems({ valid, invalid }) {
  const strays = valid.filter(({ type, isFinding }) => type === INTEGRITY && !isFinding);
  const unknown = new Set(valid.map(({ type }) => type).filter((type) => !KNOWN_TYPES.includes(type)));
  return [
    ...invalid.map(({ id, problem }) => `event ${id.slice(0, 19)} is not used: ${problem}`),
    ...strays.map(({ id }) => `event ${id.slice(0, 19)} is not shown: its finding is about another paper`),
    ...[...unknown].sort(byCodePoint).map((type) => `unknown event type ${quoted(type)}`),
  ];
}

async function snapshotProblems(snapshot) {
  // The recipe for the hash of a filled block is not known, apart from integrity's.
  const payloads = Object.entries(COUNTED_BLOCKS)
    .filter(([name, count]) => [0n, 0, false].includes(at(snapshot, name, count)))
    .map(([name]) => [name, []]);
  const integrity = objectAt(snapshot, "integrity");
  if (integrity.size) {
    payloads.push(["integrity", new Map([["detectors", at(integrity, "detectors_run")], ["findings", at(integrity, "findings")]])]);
  }
  const problems = [];
  for (const [name, payload] of payloads) {
    const wanted = await digest(new Map([["payload", payload]]));
    if (![null, wanted].includes(at(snapshot, name, "snapshot_sha256"))) problems.push(`the ${name} block does not match its snapshot_sha256`);
  }
  return problems;
}
