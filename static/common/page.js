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

/** Do the same, but throw a sentence for the reader, who knows the file by its `name`. */
export async function download(address, name, signal) {
  try {
    return await fetched(address, signal);
  } catch ({ status }) {
    if (signal?.aborted) throw signal.reason;
    if (!status) throw new Error("Your browser could not reach the mirror. You may be offline.");
    if (![404, 410].includes(status)) throw new Error(`The mirror answered with the error ${status}. Try again later.`);
    throw new Error(`The mirror does not serve ${name} now. It may have been removed.`);
  }
}

/** Fetch another page of this site as a document, or return null. */
export async function fetchedPage(address, signal) {
  try {
    return new DOMParser().parseFromString(await (await fetched(address, signal)).text(), "text/html");
  } catch {
    return null;
  }
}
