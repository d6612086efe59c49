// Lays out a page as the mirror serves it: with the mirror's stylesheets, and untouched by translators and extensions.
import { element } from "../common/page.js";

/** Return what `use` makes of a parsed page, once that is laid out. It lies in a frame beside the screen, and runs no script. */
export async function withPageLaidOut(page, signal, use) {
  const frame = element("iframe", { inert: true });
  frame.setAttribute("sandbox", "allow-same-origin");
  // A theme's rules for frames must not hide this one, and it is as wide as the window for rules that ask.
  const style = { display: "block", position: "fixed", top: 0, right: "200vw", width: "100vw", height: "100vh", "max-width": "none" };
  for (const [name, value] of Object.entries(style)) frame.style.setProperty(name, value, "important");
  // The frame inherits this page's policy. Firefox would read 'self' in a second one as no address, and load no style.
  for (const policy of page.querySelectorAll("meta[http-equiv]")) policy.remove();
  frame.srcdoc = `<!doctype html>${page.documentElement.outerHTML}`;
  try {
    await new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      signal?.addEventListener("abort", () => reject(signal.reason));
      frame.addEventListener("load", resolve);
      document.documentElement.append(frame);
    });
    return await use(frame.contentDocument);
  } finally {
    frame.remove();
  }
}
