import { FILE_BYTES } from "./limits.js";
import { showOutcome } from "./outcome.js";

const input = document.getElementById("file");
let queue = Promise.resolve();

// One at a time, so that a slow file's verdict cannot land after a later file's.
function check([file]) {
  if (file) queue = queue.then(() => showOutcome(() => file.slice(0, FILE_BYTES + 1).arrayBuffer()));
}

input.addEventListener("change", () => check(input.files));
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  input.files = event.dataTransfer.files;
  check(input.files);
});
