// The verifier is loaded on demand, since most readers only read.
const button = document.getElementById("check");

// The heading, with each rendered piece of TeX put back as it was typed.
function shownTitle() {
  const nodes = document.getElementById("title").childNodes;
  return Array.from(nodes, (node) => node.dataset?.tex ?? node.textContent).join("");
}

function pageChecks({ suffix, arxiv, title }, singleSpaced) {
  const addressed = /\/pith\/([a-z2-7]{26})\/[^/]*$/i.exec(location.pathname)?.[1].toUpperCase() ?? suffix;
  const isThisRecord = addressed === suffix && document.getElementById("number").textContent.endsWith(suffix);
  // The build replaces control characters, and shows the arXiv id where there is no title.
  const signed = singleSpaced(title).replace(/[\0-\x1f\x7f\ufffe\uffff]/g, "\ufffd") || `arXiv:${arxiv}`;
  const check = (name, holds, passed, failed) => ({ name, outcome: holds ? "passed" : "failed", detail: holds ? passed : failed });
  return [
    check("this-record", isThisRecord, "The file is this page’s record", "the file is another record’s"),
    check("title-shown", singleSpaced(shownTitle()) === signed, "The title on this page is the signed one", "the title on this page is not the signed one"),
  ];
}

button.hidden = false;
button.addEventListener("click", async () => {
  try {
    const modules = [import("./outcome.js"), import("./page.js"), import("./canonical.js")];
    const [{ showOutcome }, { fetched }, { singleSpaced }] = await Promise.all(modules);
    const read = async () => (await fetched(new URL(button.dataset.file, location.href))).arrayBuffer();
    await showOutcome(read, (verdict) => pageChecks(verdict, singleSpaced));
  } catch {
    document.getElementById("outcome").textContent = "Not checked: the verifier could not be loaded.";
  }
});
