import { parseIdentifier } from "./identifiers.js";
import { lookUp } from "./lookup.js";
import { element, ROOT } from "./page.js";

const answer = document.getElementById("answer");
const parameters = new URLSearchParams(location.search);
const typed = parameters.get("q") ?? parameters.get("arxiv") ?? "";
const identifier = parseIdentifier(typed);
document.getElementById("q").value = typed;

if (identifier) {
  lookUp(identifier, answer);
} else if (typed.trim()) {
  const href = new URL(`search/?${new URLSearchParams({ q: typed })}`, ROOT);
  answer.append(element(
    "p",
    { className: "verdict caution" },
    "That is not an arXiv id, an arXiv DOI (10.48550/…) or a Pith Number of at least 8 characters. ",
    element("a", { href }, "Search for it as words"),
  ));
}
