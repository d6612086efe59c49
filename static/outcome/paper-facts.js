// The facts that arXiv's metadata may have added to, as in the generator's format/page/facts.py.
import { signedNamesIn } from "./byline.js";
import { singleSpaced, textDigest } from "../verifier/canonical.js";
import { at, isCut } from "../verifier/documents.js";
import { textOf } from "./marks.js";
import { fact, texFact } from "./statements.js";

const typedOf = (marks) => (marks ? marks[0].typed || textOf(marks[0]) : "");
const escaped = (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`;
const doiUrl = (doi) => `https://doi.org/${encodeURIComponent(doi).replace(/[!'()*]/g, escaped).replaceAll("%2F", "/")}`;

/** Return the facts of the authors, the abstract and the publication, given the page's marks. */
export async function paperFacts(verdict, marks) {
  const [journals, dois] = ["journal", "publisher-doi"].map((name) => (marks.get(name) ?? []).map(textOf));
  return [
    ...authorFacts(verdict, typedOf(marks.get("byline"))),
    ...(await abstractFacts(verdict, typedOf(marks.get("whole-abstract")))),
    // Nobody signed these, so only their label and the target of a link can be wrong.
    fact("publication-note", journals.length || dois.length ? "Published as (arXiv’s word, unsigned)" : ""),
    ...journals.map((text) => fact("journal", text)),
    ...dois.map((doi) => fact("publisher-doi", doi, doiUrl(doi))),
  ];
}

function* authorFacts({ authors, merged }, byline) {
  if (byline && merged) {
    const coverage = signedNamesIn(byline, authors);
    yield fact("authors-note", "Authors (the names are signed, the order is arXiv’s word):");
    yield texFact("byline", coverage === "none" ? authors : byline, "flat");
    if (coverage === "some") yield texFact("authors", authors, "flat");
  } else if (singleSpaced(authors)) {
    yield fact("authors-note", "Authors, in alphabetical order (not the byline):");
    yield texFact("authors", authors, "flat");
    if (!merged) yield fact("authors-note", "Unverified");
  }
}

async function abstractFacts({ signed, abstract, arxiv, merged }, whole) {
  if (whole && (await textDigest(whole)) === at(signed, "canonical_record", "metadata", "abstract_canon_sha256")) {
    return [texFact("whole-abstract", whole)];
  }
  if (!singleSpaced(abstract)) return [];
  return [
    texFact("abstract", abstract),
    fact("abstract-note", merged ? "" : "Unverified"),
    fact("abstract-note", isCut(abstract) ? "Read on at arXiv" : "", `https://arxiv.org/abs/${arxiv}`),
  ];
}
