// Added to pages by the preview server only.
const { generation } = document.querySelector("script[data-generation]").dataset;
const banner = document.getElementById("preview-banner");
if (banner) {
  // Set here because the pages' policy refuses inline styles.
  banner.style.cssText = "margin:0;padding:1rem;background:#9b2320;color:#fff;white-space:pre-wrap";
}

setInterval(async () => {
  const reply = await fetch("/__preview__/generation", { cache: "no-store" }).catch(() => null);
  if (reply?.ok && (await reply.text()) !== generation) location.reload();
}, 700);
