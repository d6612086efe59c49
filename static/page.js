// What the scripts share. Text only ever enters a page as text nodes.
export const ROOT = new URL(document.documentElement.dataset.root, location.href);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const note = (text) => element("p", { className: "note" }, text);

export function banner(tone, headline, rest = "") {
  return element("p", { className: `verdict ${tone}` }, element("strong", {}, headline), rest);
}

export async function fetched(address, signal) {
  const response = await fetch(new URL(address, ROOT), { cache: "no-cache", signal });
  if (!response.ok) throw new Error(`${response.url} answered ${response.status}`);
  return response;
}

// Another page of this site as a document, or null.
export async function fetchedPage(address, signal) {
  try {
    return new DOMParser().parseFromString(await (await fetched(address, signal)).text(), "text/html");
  } catch {
    return null;
  }
}
