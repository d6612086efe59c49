// Finds records in the sharded tables under resolve/. Each comes as {suffix, arxivId, version, doi, url}.
import { fetched, ROOT } from "../common/page.js";

// Where a DOI may end in a publisher's link: before /epdf, ;jsessionid, &type, .full or bioRxiv's v2.
const DOI_END = /(?<=\/.+)(?:[/;&]|\.[a-z]|v[0-9])/g;
const MOST_DOI_ENDS = 6;

export function crc32(text) {
  let crc = -1;
  for (const byte of new TextEncoder().encode(text)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit += 1) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}

/** Fetch every record in the shards of these [kind, key] pairs, once, with later versions first. */
async function recordsNear(...keys) {
  const { shards } = await (await fetched("resolve/index.json")).json();
  const routes = new Set(keys.map(([kind, key]) => `resolve/${kind}/${crc32(key) % shards}.json`));
  const files = await Promise.all([...routes].map(async (route) => (await fetched(route)).json()));
  return [...new Map(files.flat().map((row) => [String(row), row])).values()]
    .map(([suffix, arxivId, version, doi]) => ({ suffix, arxivId, version, doi, url: new URL(`pith/${suffix}/`, ROOT).href }))
    .sort((a, b) => b.version - a.version);
}

/** Find the records of any of these papers. */
export async function withArxivId(...arxivIds) {
  const records = await recordsNear(...arxivIds.map((arxivId) => ["arxiv", arxivId]));
  return records.filter(({ arxivId }) => arxivIds.includes(arxivId));
}

/**
 * Find the records with a publisher's DOI, given in lower case. A link may go on after its DOI, and nothing marks the
 * end, so the longest beginning that is a known DOI counts.
 */
export async function withDoi(text) {
  const beginnings = Array.from(text.matchAll(DOI_END), ({ index }) => text.slice(0, index)).slice(0, MOST_DOI_ENDS);
  const dois = [text, ...beginnings.reverse()];
  const records = await recordsNear(...dois.map((doi) => ["doi", doi]));
  const longest = dois.find((doi) => records.some((record) => record.doi === doi));
  return records.filter(({ doi }) => doi === longest);
}

/** Find the records whose Pith Number has this prefix. */
export async function startingWith(prefix) {
  return (await recordsNear(["pith", prefix.slice(0, 4)])).filter(({ suffix }) => suffix.startsWith(prefix));
}

/** Find records whose number starts as typed, but for one wrong, lost, extra or swapped character. */
export async function oneSlipFrom(typed) {
  const records = await recordsNear(
    ["pith", typed.slice(0, 4)],
    ["pith", typed.slice(0, 3) + typed[4]],
    ...[3, 4, 5].map((start) => ["pith-rest", typed.slice(start, start + 4)]),
  );
  return records.filter(({ suffix }) => {
    const slip = [...typed].findIndex((character, offset) => character !== suffix[offset]);
    const [before, after] = [typed.slice(0, slip), typed.slice(slip + 1)];
    const swapped = before + after.slice(0, 1) + typed[slip] + after.slice(1);
    const repairs = [before + suffix[slip] + after, before + suffix[slip] + typed.slice(slip), before + after, swapped];
    return repairs.some((repaired) => repaired.length >= 8 && suffix.startsWith(repaired));
  });
}
