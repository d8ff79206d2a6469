// The bar above a notebook: where the work is kept, and the buttons that guard it.

import { isAnswer, isUntouched, stamp } from "./merging.js";
import { addressOf, isSetAside, nameOf, savedNotebooks } from "./saved.js";
import { once, pause } from "./waiting.js";
import { Work } from "./work.js";

const LONG = 15_000; // milliseconds of one cell's running, before we offer to stop it
const UNSAVED = "Your latest changes are not saved in this browser. Download the notebook now.";
const NO_FILES =
  "Python cannot reach the assignment's files here. Use an https:// address, in a window that is not private.";

const bar = document.createElement("section");
bar.className = "gk-work";
bar.ariaLabel = "Your work";
bar.innerHTML = `
  <button class="gk-download">Download to hand in</button>
  <button class="gk-bring">Bring back a saved notebook</button>
  <input type="file" hidden>
  <button class="gk-stop" hidden>Still running? Stop Python</button>
  <span><b>Your work is kept only in this browser.</b> Download it whenever you stop.</span>
  <a href="../index.html">All notebooks</a>
  <div class="gk-message"><p role="alert"></p><button class="gk-dismiss">Dismiss</button></div>`;
const part = (selector) => bar.querySelector(selector);
const say = (...words) => part("p").replaceChildren(...words);

// Nothing can interrupt Python in a browser, so every way of stopping it starts a new one.
function offerToStop(session) {
  const stop = async () => {
    if (session.session?.kernel?.status === "idle") return say("Nothing is running.");
    say("Python was stopped, and your work is kept. Run the cells from the top.");
    await session.restartKernel();
  };
  part(".gk-stop").onclick = stop;
  withEachKernel(session, (kernel) => (kernel.interrupt = stop));

  addEventListener("gk-cut", ({ detail }) => say(detail.trim())); // in the cell, it is far below

  let timer;
  session.statusChanged.connect((_, status) => {
    clearTimeout(timer);
    part(".gk-stop").hidden = true;
    if (status === "busy") timer = setTimeout(() => (part(".gk-stop").hidden = false), LONG);
  });
}

function withEachKernel(session, prepare) {
  const prepareThisOne = () => session.session?.kernel && prepare(session.session.kernel);
  session.kernelChanged.connect(prepareThisOne);
  prepareThisOne();
}

// Python reads the checks from the site as it needs them. So a page that was open while the site was
// published again would run new checks under old text, and could not start another Python.
function reloadWhenOutdated(work, session) {
  let asking;
  const reloadIf = async (matters) => {
    const news = await (asking ??= work.news().finally(() => (asking = undefined)));
    if (matters(news)) await work.save().then(() => location.reload(), () => say(UNSAVED));
  };
  session.statusChanged.connect((_, status) => status === "restarting" && reloadIf((news) => news.python || news.assignment));
  withEachKernel(session, (kernel) =>
    kernel.anyMessage.connect((_, { msg }) => msg.header.msg_type === "execute_request" && reloadIf((news) => news.assignment)));
}

function tellOfUpdate(changed) {
  const headings = changed.filter(Boolean).map((heading) => `“${heading}”`).join(", ");
  const what = changed.length ? "this notebook" : "this assignment's checks or files";
  const where = headings && ` Read again: ${headings}.`;
  say(`Your teacher has updated ${what}.${where} Your answers are as you left them. Run the cells from the top.`);
}

// An old bookmark opens a blank notebook, as if the renamed one's work were lost.
async function pointToOtherCopy({ path, model }) {
  const other = (await savedNotebooks()).find((it) => it.source === path && it.path !== path && !isSetAside(it.path));
  if (!other || !model.toJSON().cells.every(isUntouched)) return;
  const link = Object.assign(document.createElement("a"), { href: addressOf(other.path), textContent: nameOf(other.path) });
  say("This is a fresh copy. Your work is in ", link, ".");
}

// Jupyter opens a text cell for writing on a double click, which a tablet may take for zooming.
function writeOnTap(notebook) {
  notebook.node.addEventListener("click", ({ pointerType, target }) => {
    const cell = notebook.widgets.find(({ node }) => node.contains(target));
    if (pointerType === "mouse" || !cell || !target.closest(".jp-MarkdownOutput") || target.closest("a")) return;
    const written = cell.model.toJSON();
    if (stamp(written) && !isAnswer(written)) return; // the teacher's text
    notebook.activeCellIndex = notebook.widgets.indexOf(cell);
    notebook.mode = "edit";
  });
}

async function bringBack(work, file) {
  try {
    const kept = await work.bringBack(file);
    say(`Brought back ${file.name}. Run the cells from the top. What was here is kept as ${kept}, under All notebooks.`);
  } catch (error) {
    say(`${error.message} Nothing was changed.`);
  }
}

// Two tabs would each save over the other's work, so the second waits for the first to close.
async function beTheOnlyTab(context) {
  const holdUntilRenamed = () =>
    new Promise((granted) =>
      navigator.locks.request(`${new URL(".", location)} ${context.path}`, () =>
        new Promise((release) => {
          granted(true);
          context.pathChanged.connect(() => release());
        })));
  const ours = holdUntilRenamed();
  context.pathChanged.connect(holdUntilRenamed);
  if (await Promise.race([ours, pause(1500)])) return;
  jupyterapp.shell.currentWidget.dispose();
  bar.textContent = "This notebook is open in another tab. Work there, or close that tab to go on here.";
  document.body.replaceChildren(bar);
  await ours;
  location.replace(addressOf(context.path));
  await new Promise(() => {});
}

const context = await once(() => window.jupyterapp?.shell.currentWidget?.context);
await context.ready;
if (navigator.locks) await beTheOnlyTab(context);
const work = new Work(jupyterapp, context);
await work.findOrigin();
work.saveEveryChange(() => say(UNSAVED));
const changed = work.update();
if (changed) tellOfUpdate(changed);
else pointToOtherCopy(context);
if (!navigator.serviceWorker) say(NO_FILES);
offerToStop(context.sessionContext);
reloadWhenOutdated(work, context.sessionContext);
writeOnTap(jupyterapp.shell.currentWidget.content);

part(".gk-dismiss").onclick = () => say();
part(".gk-download").onclick = () => {
  work.download();
  say(`Look for ${work.name} in your downloads. It is not handed in until you send that file.`);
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
