// The TeX rules that all releases share, as in the generator's format/page/tex_syntax.py, which gives the reasons.
export const TEX_CHARACTERS = 20000;
const FORMULA_CHARACTERS = 1000;

const raw = String.raw;
/** Parse words that are each a key and then its one-character value. */
export const table = (entries) => new Map(entries.split(" ").map((entry) => [entry.slice(0, -1), entry.at(-1)]));

const ACCENTS = table("`\u0300 '\u0301 ^\u0302 ~\u0303 =\u0304 u\u0306 .\u0307 \"\u0308 r\u030a H\u030b v\u030c d\u0323 c\u0327 k\u0328 b\u0331");
export const LETTERS = table("ssß oø OØ lł LŁ aaå AAÅ aeæ AEÆ oeœ OEŒ iı");
export const SIGNS = table(
  "alphaα betaβ gammaγ deltaδ epsilonϵ varepsilonε zetaζ etaη thetaθ varthetaϑ iotaι kappaκ " +
    "lambdaλ muμ nuν xiξ piπ rhoρ sigmaσ tauτ upsilonυ phiϕ varphiφ chiχ psiψ omegaω GammaΓ DeltaΔ " +
    "ThetaΘ LambdaΛ XiΞ PiΠ SigmaΣ UpsilonΥ PhiΦ PsiΨ OmegaΩ le≤ leq≤ ge≥ geq≥ ne≠ neq≠ ll≪ gg≫ " +
    "lesssim≲ gtrsim≳ sim∼ simeq≃ approx≈ equiv≡ pm± mp∓ times× in∈ notin∉ subset⊂ infty∞ neg¬ " +
    "to→ rightarrow→",
);
const SCRIPTS = {
  "^": table(
    "0⁰ 1¹ 2² 3³ 4⁴ 5⁵ 6⁶ 7⁷ 8⁸ 9⁹ +⁺ -⁻ =⁼ (⁽ )⁾ aᵃ bᵇ cᶜ dᵈ eᵉ fᶠ gᵍ hʰ iⁱ jʲ kᵏ lˡ mᵐ nⁿ oᵒ " +
      "pᵖ rʳ sˢ tᵗ uᵘ vᵛ wʷ xˣ yʸ zᶻ Aᴬ Bᴮ Dᴰ Eᴱ Gᴳ Hᴴ Iᴵ Jᴶ Kᴷ Lᴸ Mᴹ Nᴺ Oᴼ Pᴾ Rᴿ Tᵀ Uᵁ Wᵂ",
  ),
  _: table("0₀ 1₁ 2₂ 3₃ 4₄ 5₅ 6₆ 7₇ 8₈ 9₉ +₊ -₋ =₌ (₍ )₎ aₐ eₑ hₕ iᵢ jⱼ kₖ lₗ mₘ nₙ oₒ pₚ rᵣ sₛ tₜ uᵤ vᵥ xₓ"),
};

const END_OF_NAME = "(?![A-Za-z])";
export const MACRO = raw`\\[A-Za-z]+`;
export const STYLE =
  raw`\\(?:(?:text|math)(?:it|bf|tt|sc|sf|rm|sl|up|normal)|text|emph|[mh]box|underline|url` +
  raw`|it|em|bf|tt|sc|sf|rm|sl|(?:it|sl|sc|up)shape|bfseries)${END_OF_NAME}`;
const ACCENT_COMMAND = raw`\\(?:['"\x60^~=.]|[uvHcdbkr]${END_OF_NAME}) ?`;
const LETTER = raw`(?:[A-Za-z]|\\[ij]${END_OF_NAME}(?:\{\}| (?=[a-z]))?)`;
const ONE_ACCENT = raw`${ACCENT_COMMAND}(?:${LETTER}|\{ ?${LETTER} ?\}|\{\{${LETTER}\}\})`;
export const ACCENTED = raw`(?:${ONE_ACCENT}|${ACCENT_COMMAND}(?:${ONE_ACCENT}|\{${ONE_ACCENT}\}))`;
export const GROUP = raw`\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}`;
export const FRACTION = raw`\\(?:[dtc]|nice)?frac${END_OF_NAME}`;
const PLAIN = "[A-Za-z0-9+=() -]+";
const STYLED = raw`${STYLE} ?\{${PLAIN}\}`;
export const PLAIN_SCRIPT = raw`[\^_] ?(?:[A-Za-z0-9+-]|${STYLED}|\{(?:(?:${STYLE})?${PLAIN}|${STYLED})\})`;
export const SIGN_SCRIPT = raw`[\^_](?= ?\{? ?(?:\*|\\(?:prime|circ|dagger|ast|star|odot|oplus|sun)${END_OF_NAME}))`;
export const BARE_FORMULA =
  raw`(?!${STYLE}|${ACCENT_COMMAND})(?:${MACRO}(?:\[[A-Za-z0-9~ .,]{1,50}\])?(?:\{[^{}$]{1,500}\}){1,2}` +
  raw`|\\(?:cal|mathcal|mathbb|bar|hat|tilde|vec|sqrt) (?:\{[A-Za-z]\}|[A-Za-z](?![A-Za-z])))`;

const INSIDE = raw`(?:[^$\\]|\\.)`;
const DELIMITED =
  raw`\$\$${INSIDE}+\$\$|\$${INSIDE}+\$` +
  raw`|\\\((?:[^\\]|\\[^()])+\\\)|\\\[(?:[^\\]|\\[^\[\]])+\\\]` +
  raw`|\\begin\{(equation\*?|displaymath|math)\}(?:[^\\]|\\(?!begin\{\1\}).)+?\\end\{\1\}|\\.`;
const PROSE = /^\$[^\\^_{=<>]*? (?:[a-z]{2,}[ ,.](?=(?:.*[ (])?\$$)|(?:[a-z]{2,} ){3})/u;
const PRICE = /^\$ ?[0-9][^\\^_{=<>$]*\$[0-9]/u;

/** Yield pairs of prose and the delimited formula after it. The last formula is empty. */
export function* splitAtFormulas(text) {
  const delimited = new RegExp(DELIMITED, "gu");
  let start = 0;
  for (let match; (match = delimited.exec(text)); ) {
    const { length } = [...match[0]];
    if (length <= 2 || length > FORMULA_CHARACTERS) continue;
    if (PROSE.test(match[0]) || PRICE.test(text.slice(match.index, delimited.lastIndex + 1))) {
      delimited.lastIndex = match.index + 1;
    } else {
      yield [text.slice(start, match.index), match[0]];
      start = delimited.lastIndex;
    }
  }
  yield [text.slice(start), ""];
}

export function withoutDelimiters(formula) {
  if (formula.startsWith("\\begin")) return formula.slice(formula.indexOf("}") + 1, formula.lastIndexOf("\\"));
  const width = /^(\$\$|\\)/.test(formula) ? 2 : 1;
  return formula.slice(width, -width);
}

/** Write text scripts as ^ and _. */
export const withScriptSigns = (formula) => formula.replaceAll("\\textsuperscript", "^").replaceAll("\\textsubscript", "_");

/** Return the letter for a match of ACCENTED. */
export function accentedLetter(source) {
  const marks = source.match(new RegExp(ACCENT_COMMAND, "gu")).map((mark) => ACCENTS.get(mark[1]));
  return (source.replace(/[{} ]/g, "").at(-1) + marks.reverse().join("")).normalize("NFC");
}

/** Return the characters in a match of PLAIN_SCRIPT. */
export const scriptCharacters = (source) => source.slice(1).replace(new RegExp(`${STYLE}|[{} ]`, "gu"), "");

/** Raise (^) or lower (_) characters, or return null if Unicode cannot. */
export function inScript(position, characters) {
  const moved = Array.from(characters, (character) => SCRIPTS[position].get(character));
  return moved.every(Boolean) ? moved.join("") : null;
}
