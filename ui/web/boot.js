import init, { start } from "./ui.js";

// Covers the canvas, so that a frozen picture is never taken for live readings.
function fail(cause) {
  const notice = document.querySelector("pre");
  notice.textContent = `The window has failed. Close it to stop any run safely.\n\n${cause}`;
  notice.hidden = false;
}

addEventListener("error", (event) => {
  if (event.error instanceof WebAssembly.RuntimeError) fail(event.error);
});
// Some webviews have uses of their own for function keys, which here pause, stop and withdraw.
addEventListener("keydown", (event) => /^F[5-9]$/.test(event.key) && event.preventDefault(), true);
init().then(() => start(document.querySelector("canvas"))).catch(fail);
