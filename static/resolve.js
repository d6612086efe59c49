// Runs the /resolve/ page: looks up the identifier in the query string, and goes to its record.
import { parseIdentifier } from "./lookup/identifiers.js";
import { answerIdentifier, answerMention, HAS_SEARCH, navigatedBack } from "./lookup/lookup.js";
import { element, ROOT } from "./common/page.js";

const answer = document.getElementById("answer");
const parameters = new URLSearchParams(location.search);
const typed = parameters.get("q") ?? parameters.get("arxiv") ?? "";
document.getElementById("q").value = typed;

if (typed.trim() && !(await answerIdentifier(typed, answer, { leave: !navigatedBack() }))) {
  const prefix = parseIdentifier(typed)?.prefix;
  // Here a word that has the form of a Pith Number is taken for one.
  if (prefix) {
    await answerIdentifier(`pith:${prefix}`, answer);
  } else if (!(await answerMention(typed, answer))) {
    const refusal = "That is not an arXiv id, a DOI or a Pith Number of at least 8 characters.";
    answer.append(element("p", { className: "verdict caution" }, refusal));
  }
  const href = new URL(`search/?${new URLSearchParams({ q: typed })}`, ROOT);
  if (HAS_SEARCH) answer.append(element("p", {}, element("a", { href }, "Search for it as words")));
}
