// Helpers that make elements and fetch files. Text only ever enters a page as text nodes.
export const ROOT = new URL(document.documentElement.dataset.root, location.href);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const note = (text) => element("p", { className: "note" }, text);

/** Return a verdict's paragraph. The tone is "good", "caution" or "bad". */
export function banner(tone, headline, rest = "") {
  return element("p", { className: `verdict ${tone}` }, element("strong", {}, headline), rest);
}

/** Fetch a file of this site afresh, or throw. The error has the `status` of any answer. */
export async function fetched(address, signal) {
  const response = await fetch(new URL(address, ROOT), { cache: "no-cache", signal });
  if (!response.ok) throw Object.assign(new Error(`${response.url} answered ${response.status}`), { status: response.status });
  return response;
}

/** Fetch another page of this site as a document, or return null. */
export async function fetchedPage(address, signal) {
  try {
    return new DOMParser().parseFromString(await (await fetched(address, signal)).text(), "text/html");
  } catch {
    return null;
  }
}
