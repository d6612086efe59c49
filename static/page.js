// What the scripts share. Text only ever enters a page as text nodes.
export const ROOT = new URL(document.documentElement.dataset.root, location.href);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export async function fetched(address) {
  const response = await fetch(new URL(address, ROOT), { cache: "no-cache" });
  if (!response.ok) throw new Error(`${response.url} answered ${response.status}`);
  return response;
}

// Another page of this site as a document, or null.
export async function fetchedPage(address) {
  try {
    return new DOMParser().parseFromString(await (await fetched(address)).text(), "text/html");
  } catch {
    return null;
  }
}
