// The bar above a notebook: where the work is kept, and the buttons that guard it.

import { Work } from "./work.js";

const LONG = 15_000; // milliseconds of one cell's running, before we offer to stop it
const ADDRESS = location.href; // before Jupyter changes it
const OUTDATED =
  "Your teacher has changed this assignment. To go on, start from the new notebook and copy your answers in. This one will be kept.";
const NO_FILES =
  "Python cannot reach the assignment's files here. Use an https:// address, in a window that is not private.";

const bar = document.createElement("section");
bar.className = "gk-work";
bar.ariaLabel = "Your work";
bar.innerHTML = `
  <button class="gk-download">Download to hand in</button>
  <button class="gk-bring">Bring back a saved notebook</button>
  <input type="file" hidden>
  <button class="gk-afresh" hidden>Start from the new notebook</button>
  <button class="gk-stop" hidden>Still running? Stop Python</button>
  <span><b>Your work is kept only in this browser.</b> Download it whenever you stop.</span>
  <a href="../index.html">All notebooks</a>
  <p role="alert"></p>`;
const part = (selector) => bar.querySelector(selector);
const say = (words) => (part("p").textContent = words);

async function openNotebook() {
  while (!window.jupyterapp?.shell.currentWidget?.context) await new Promise((go) => setTimeout(go, 100));
  const { context } = jupyterapp.shell.currentWidget;
  await context.ready;
  return context;
}

// Jupyter's own stop button cannot interrupt Python in a browser.
function offerToStop(session) {
  let timer;
  session.statusChanged.connect((_, status) => {
    clearTimeout(timer);
    part(".gk-stop").hidden = true;
    if (status === "busy") timer = setTimeout(() => (part(".gk-stop").hidden = false), LONG);
  });
  part(".gk-stop").onclick = async () => {
    await session.restartKernel();
    say("Python was stopped, and your work is kept. Run the cells from the top.");
  };
}

async function bringBack(work, file) {
  try {
    const kept = await work.bringBack(file);
    say(`Brought back ${file.name}. Run the cells from the top. What was here is kept as ${kept}, under File ▸ Open.`);
  } catch (error) {
    say(`${error.message} Nothing was changed.`);
  }
}

// Two tabs would each save over the other's work, so the second waits for the first to close.
async function beTheOnlyTab(context) {
  const ours = new Promise((granted) =>
    navigator.locks.request(`${location.pathname} ${context.path}`, () => new Promise(() => granted(true))));
  if (await Promise.race([ours, new Promise((go) => setTimeout(go, 1500))])) return;
  jupyterapp.shell.currentWidget.dispose();
  bar.textContent = "This notebook is open in another tab. Work there, or close that tab to go on here.";
  document.body.replaceChildren(bar);
  await ours;
  location.replace(ADDRESS);
  await new Promise(() => {});
}

const context = await openNotebook();
if (navigator.locks) await beTheOnlyTab(context);
const work = new Work(jupyterapp, context);
await work.fetchPublished();
work.saveEveryChange(() => say("Your latest changes are not saved in this browser. Download the notebook now."));
if (work.updateChecks()) say("Your teacher has updated this notebook's checks. Your answers are as you left them.");
part(".gk-afresh").hidden = !work.isOutdated;
if (work.isOutdated) say(OUTDATED);
if (!navigator.serviceWorker) say(NO_FILES);
offerToStop(context.sessionContext);

part(".gk-download").onclick = () => {
  work.download();
  say(`Look for ${work.name} in your downloads. It is not handed in until you send that file.`);
};
part(".gk-afresh").onclick = async () => {
  await bringBack(work, new File([JSON.stringify(work.published)], "the new notebook"));
  part(".gk-afresh").hidden = !work.isOutdated;
};
part(".gk-bring").onclick = () => part("input").click();
part("input").onchange = async ({ target }) => {
  if (target.files.length) await bringBack(work, target.files[0]);
  target.value = "";
};

document.body.prepend(bar);
new ResizeObserver(() => {
  document.body.style.setProperty("--gk-work-height", `${bar.offsetHeight}px`);
  window.dispatchEvent(new Event("resize")); // Jupyter lays itself out again
}).observe(bar);
