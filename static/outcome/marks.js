// Reads a page's marks (its data-fact elements) as a reader sees them. The generator's format/page/marks.py does the
// same, but only a browser knows what the styles do.
import { singleSpaced } from "../verifier/canonical.js";
import { drawnTexts } from "./formula-layout.js";

const BLOCKS = new Set(("html body main article section header footer aside nav div p ul ol li dl dt dd h1 h2 h3 h4 h5 " +
  "h6 table thead tbody tr td th figure figcaption blockquote pre details summary form br").split(" "));
// Any other element may hide text, strike it out or stand in for it.
const PLAIN = new Set([...BLOCKS, ..."a span strong em b i code small time cite mark wbr math".split(" ")]);
const HIDING_STYLE = /display\s*:\s*none|visibility|opacity|clip|transparent|line-through|absolute|text-indent|(?:font-size|height)\s*:\s*0(?!\.?\d)/i;
const SMALLEST_PIXELS = 4;

/** Return a mark's text, with U+FFFC for each formula. */
export const textOf = ({ parts }) => singleSpaced(parts.map((part) => (typeof part === "string" ? part : "\ufffc")).join(""));
export const readMarks = (page) => Array.from(page.querySelectorAll("[data-fact]"), readMark);

function readMark(element) {
  const around = [];
  for (let outer = element.parentElement; outer; outer = outer.parentElement) around.push(outer);
  const mark = {
    name: element.dataset.fact,
    elements: [element],
    parts: [],
    links: [element.parentElement.closest("[href]"), element, ...element.querySelectorAll("[href]")]
      .map((link) => link?.getAttribute("href") ?? null).filter((href) => href !== null),
    typed: element.dataset.typed,
    isHidden: around.some((outer) => hides(outer) || clips(outer)) || Boolean(element.querySelector("[data-fact]")),
    isFolded: Boolean(element.closest("details:not([open])") ?? element.querySelector("details:not([open])")),
  };
  gather(element, mark);
  return mark;
}

/** Add a node's text and formulas to a mark, noting if any is hidden. */
function gather(node, mark) {
  if (node.nodeType === Node.TEXT_NODE) {
    mark.parts.push(node.data);
    mark.isHidden ||= !mark.isFolded && /\S/.test(node.data) && !isInView(node.parentElement);
  } else if (node.nodeType !== Node.ELEMENT_NODE) {
    mark.isHidden = true;
  } else if (node.localName === "math") {
    mark.parts.push({ source: node.getAttribute("data-tex") ?? "", texts: drawnTexts(node) });
    mark.isHidden ||= hides(node) || [...node.querySelectorAll("*")].some(hasHidingAttribute);
  } else {
    const gap = BLOCKS.has(node.localName) ? " " : "";
    mark.isHidden ||= hides(node) || addsWords(node);
    mark.parts.push(gap);
    for (const child of node.childNodes) gather(child, mark);
    mark.parts.push(gap);
  }
}

function hasHidingAttribute(element) {
  return element.matches("[hidden], [popover]") || HIDING_STYLE.test(element.getAttribute("style") ?? "");
}

function hides(element) {
  const { display, opacity, textDecorationLine } = getComputedStyle(element);
  const isStyledAway = display === "none" || parseFloat(opacity) < 0.2 || textDecorationLine.includes("line-through");
  return isStyledAway || !PLAIN.has(element.localName) || hasHidingAttribute(element);
}

function clips(element) {
  const { overflowY, display } = getComputedStyle(element);
  return overflowY !== "visible" && display !== "inline" && element.clientHeight < SMALLEST_PIXELS;
}

function addsWords(element) {
  return ["::before", "::after"].some((side) => /".*[\p{L}\p{N}].*"/u.test(getComputedStyle(element, side).content));
}

function isInView(element) {
  const { visibility, color, fontSize } = getComputedStyle(element);
  const { right, bottom, height } = element.getBoundingClientRect();
  // A theme may scroll a pane instead of the window.
  let left = 0;
  let top = 0;
  for (let outer = element; outer; outer = outer.parentElement) {
    left += outer.scrollLeft;
    top += outer.scrollTop;
  }
  const isLegible = Math.min(height, parseFloat(fontSize)) >= SMALLEST_PIXELS && !/^rgba\(.*, 0\)$/.test(color);
  return visibility === "visible" && isLegible && right + left > 0 && bottom + top > 0;
}
