import { parseIdentifier } from "./identifiers.js";
import { find, lookUp } from "./lookup.js";
import { ROOT } from "./page.js";

const path = location.pathname.slice(ROOT.pathname.length);
const identifier = parseIdentifier(path);
const answer = document.getElementById("answer");

// Going to the record's page from that very address would loop, and a file is not a page.
const leave = (url) => url !== location.origin + location.pathname && !path.endsWith(".json");

// An address such as /overview/ has the form of a Pith Number too, so it counts only if it is held.
const isPlainWord = identifier?.prefix && /^[A-Z]+$/.test(identifier.prefix) && path.toUpperCase().startsWith(identifier.prefix);

if (identifier && (!isPlainWord || (await find(identifier)).named.length)) lookUp(identifier, answer, leave);
