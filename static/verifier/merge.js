// The deterministic merge of a bundle's events, as in the generator's protocol/merge.py.
import { at, isText, listAt, objectAt, textAt } from "./documents.js";
import { INTEGRITY, signsOnlyItsPayload } from "./events.js";

export const MERGE_VERSION = "pith-open-graph-merge-v1";
export const CREATED = "record_created";
export const SNAPSHOT = "graph_snapshot";
const LISTED_TYPES = [
  SNAPSHOT, "author_attestation", "timestamp_anchor", "storage_attestation",
  "citation_signature", "replication_record", "correction", "mirror_hint",
];
export const KNOWN_TYPES = [CREATED, ...LISTED_TYPES, INTEGRITY];

export const sortedBy = (items, key) => [...items].sort((a, b) => (key(a) < key(b) ? -1 : Number(key(a) > key(b))));

export function groupedBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    const name = key(item);
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name).push(item);
  }
  return groups;
}

// One key may sign for several parties, so a signer is a key and a name.
const signerOf = (event) => `${event.fingerprint} ${event.signerName}`;

/** Order the judged events, and find the superseded ones, the equivocations and the current snapshot. */
export function merge(events) {
  // Copies of one event differ only in their signatures, and a good one wins.
  const ranked = sortedBy(events, (event) => `${Number(!event.problem)}${event.fingerprint}${event.problem}`);
  const distinct = [...new Map(ranked.map((event) => [event.id, event])).values()];
  const ordered = sortedBy(distinct.filter((event) => !event.problem), ({ time, type, id }) => `${time}${Number(type !== CREATED)}${id}`);
  const valid = ordered.filter((event) => !signsOnlyItsPayload(event));
  const signers = new Map(valid.map((event) => [event.id, signerOf(event)]));
  const superseded = new Set(valid.flatMap((event) => (
    listAt(event.body, "supersedes").filter((id) => isText(id) && signers.get(id) === signerOf(event))
  )));
  const chained = valid.filter((event) => textAt(event.body, "prev_event"));
  const forks = groupedBy(chained, (event) => JSON.stringify([signerOf(event), event.body.get("prev_event")]));
  const current = (type) => valid.filter((event) => event.type === type && !superseded.has(event.id));
  return {
    valid,
    invalid: sortedBy(distinct.filter((event) => event.problem), (event) => event.id),
    superseded,
    equivocations: [...forks.values()].filter((fork) => fork.length > 1),
    snapshot: objectAt(current(SNAPSHOT).at(-1)?.payload, SNAPSHOT),
    unmerged: ordered.filter(signsOnlyItsPayload),
    current,
  };
}

const object = (fields) => new Map(Object.entries(fields));
const entry = ({ body }) => new Map(["event_id", "target", "created_at", "signer", "payload"].map((field) => [field, at(body, field)]));

/** Return the state that these events lead to, without its state_sha256. */
export function replay(bundle, merged) {
  const { valid, equivocations, current } = merged;
  const invalid = merged.invalid.filter((event) => !signsOnlyItsPayload(event));
  return object({
    state_type: "pith_open_graph_state",
    state_version: "1.0",
    pith_number: bundle.get("pith_number"),
    merge_version: MERGE_VERSION,
    event_count: BigInt(valid.length + invalid.length),
    valid_event_count: BigInt(valid.length),
    invalid_event_count: BigInt(invalid.length),
    equivocation_count: BigInt(equivocations.length),
    current: object({
      canonical_record: bundle.get("canonical_record"),
      source_aliases: listAt(bundle, "source_aliases"),
      [CREATED]: entry(valid.find((event) => event.type === CREATED)),
      ...Object.fromEntries(LISTED_TYPES.map((type) => [`${type}s`, current(type).map(entry)])),
    }),
    equivocations: equivocations.map((fork) => object({ prev_event: fork[0].body.get("prev_event"), event_ids: fork.map(({ id }) => id) })),
    invalid_events: invalid.map(({ id }) => object({ event_id: id })),
    applied_event_ids: valid.map(({ id }) => id),
  });
}
