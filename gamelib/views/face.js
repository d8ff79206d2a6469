// Shows the markup that Python sends, and sends back the name of each key or click.

const PATIENCE = 4000; // milliseconds to wait for an answer
const PACE = 450; // milliseconds between the moves of a game that is playing
const GRACE = 500; // milliseconds for which a kernel's answer may trail its word that it is idle
const NO_ANSWER = "The kernel has not answered. If no cell is running, run the cells from the top.";

// Saving, running the cell and leaving it are for the notebook, wherever the keyboard is.
function isForTheNotebook({ key, ctrlKey, metaKey, altKey, shiftKey }) {
  return ctrlKey || metaKey || altKey || /^(Escape|Tab|F\d+)$/.test(key) || (shiftKey && key === "Enter");
}

// anywidget gives up on a widget whose script took two seconds to load, as it can after a reload on
// a busy machine. That widget is never shown and never hears again, but it can ask for a new one.
function initialize({ model }) {
  let heard = false;
  model.on("msg:custom", () => (heard = true));
  function status({ content }) {
    if (content.execution_state !== "idle") return;
    setTimeout(() => heard || model.send({ hearing: "lost" }), GRACE);
  }
  model.send({ hearing: "test" }, { iopub: { status } });
}

// An editor's drawing outlasts its cell and its kernel, for as long as the browser's tab is open.
function keptDrawing({ title, start }, drawing) {
  const key = `gk-drawing-1 ${title} ${start}`;
  try {
    if (drawing) sessionStorage.setItem(key, drawing);
    return sessionStorage.getItem(key);
  } catch {
    return null; // some hosts allow no storage
  }
}

function render({ model, el }) {
  el.innerHTML = `
    <style>.${model.get("still")} { display: none; }</style>
    <div class="gk-panel">
      <div class="gk-main">
        <div class="gk-picture" role="application" tabindex="0"></div>
        <div class="gk-status" role="status"></div>
        <pre class="gk-problem" role="alert"></pre>
        <pre class="gk-printed" role="log" aria-label="What your code printed" tabindex="0"></pre>
      </div>
      <div class="gk-side">
        <button class="gk-restore" data-action="restore">Bring back my last drawing</button>
        <input class="gk-slider" type="range" min="0" aria-label="Move" hidden>
        <div class="gk-controls"></div>
        <div class="gk-help"></div>
      </div>
    </div>`;
  const panel = el.lastElementChild;
  const part = (name) => panel.querySelector(`.gk-${name}`);
  const typed = () => [...panel.querySelectorAll("[data-field]")];
  const focusBoard = () => part("picture").focus({ preventScroll: true });
  let shownControls, waiting, frozen, browsingMenu, playing;
  let shownDrawing = model.get("view").drawing;
  const earlierDrawing = keptDrawing(model.get("view"));
  if (!earlierDrawing || earlierDrawing === shownDrawing) part("restore").remove();

  function send(action) {
    if (frozen) return;
    const fields = Object.fromEntries(typed().map((box) => [box.dataset.field, box.value]));
    if (action === "restore") {
      fields.drawing = earlierDrawing;
      part("restore").remove();
      focusBoard();
    }
    waiting ??= setTimeout(() => (part("problem").textContent = NO_ANSWER), PATIENCE);
    model.send({ action, fields });
  }

  function stopWaiting() {
    clearTimeout(waiting);
    waiting = undefined;
  }

  // Redrawing must not lose what is being typed, or where the keyboard is.
  function showControls(markup) {
    if (markup === shownControls) return;
    shownControls = markup;
    const focused = part("controls").querySelector(":focus");
    const values = typed().map((box) => [box.dataset.field, box.value]);
    part("controls").innerHTML = markup;
    for (const [name, value] of values) {
      const box = panel.querySelector(`[data-field="${name}"]`);
      if (box) box.value = value;
    }
    if (!focused) return;
    const twin = [...part("controls").querySelectorAll(focused.tagName)].find(
      (control) => control.dataset.action === focused.dataset.action,
    );
    (twin ?? part("picture")).focus({ preventScroll: true });
  }

  function show() {
    const view = model.get("view");
    stopWaiting();
    part("picture").innerHTML = view.picture;
    panel.style.setProperty("--picture-width", `${part("picture").firstChild.getAttribute("width")}px`);
    part("picture").setAttribute("aria-label", `${view.title}. ${view.help}`);
    for (const name of ["status", "problem", "printed", "help"]) part(name).textContent = view[name];
    showControls(view.controls);
    if (view.slider) showSlider(view);
    if (view.drawing !== shownDrawing) keptDrawing(view, (shownDrawing = view.drawing));
    clearTimeout(playing);
    if (view.next) playing = setTimeout(() => send(view.next), PACE);
  }

  // An answer to an earlier move of the slider must not pull it back.
  function showSlider({ slider: [value, max], next }) {
    const inUse = part("slider").matches(":focus") && !next;
    Object.assign(part("slider"), { hidden: false, max }, inUse ? {} : { value });
  }

  // What can be copied stays, since it may be all that is left of a drawing.
  function freeze() {
    frozen = true;
    stopWaiting();
    panel.classList.add("gk-frozen");
    part("picture").removeAttribute("tabindex");
    part("picture").removeAttribute("role");
    part("picture").removeAttribute("aria-label");
    part("problem").textContent = model.get("advice");
    part("controls").replaceChildren(...panel.querySelectorAll(".gk-copyable"));
    part("help").textContent = "";
    part("slider").hidden = true;
    part("restore")?.remove();
  }

  async function copy(button) {
    const box = panel.querySelector("textarea[readonly]");
    box.select();
    await navigator.clipboard?.writeText(box.value).catch(() => document.execCommand("copy"));
    if (!navigator.clipboard) document.execCommand("copy");
    button.textContent = "Copied";
  }

  panel.addEventListener("click", (event) => {
    const target = event.target.closest("[data-action]");
    if (!target || target.matches("input, select")) return;
    if (target.dataset.action === "copy") return copy(target);
    send(target.dataset.action);
    if (event.detail) focusBoard(); // it was the mouse, so the next key is for the board
  });

  part("slider").addEventListener("input", ({ target }) => send(`seek ${target.value}`));

  panel.addEventListener("change", ({ target }) => {
    if (!target.matches("select")) return;
    send(`${target.dataset.action} ${target.value}`);
    if (!browsingMenu) focusBoard();
  });

  panel.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (key === "Escape") panel.closest("[tabindex]")?.focus({ preventScroll: true });
    if (isForTheNotebook(event)) return;
    event.stopPropagation();
    if (target.matches("select")) {
      browsingMenu = true;
      setTimeout(() => (browsingMenu = false));
    }
    if (target.matches("input[data-action]") && key === "Enter") send(target.dataset.action);
    if (target.matches("input, select, textarea, .gk-printed")) return;
    if (target.matches("button") && (key === "Enter" || key === " ")) return;
    event.preventDefault();
    const name = key.length === 1 ? key.toLowerCase() : (event.shiftKey ? "Shift+" : "") + key;
    const action = model.get("view").keys[name];
    if (!action) return;
    send(action);
    focusBoard();
  });

  model.on("change:view", show);
  model.on("comm_live_update", freeze); // the kernel has been restarted
  show();
  return () => {
    clearTimeout(playing);
    model.off("change:view", show);
    model.off("comm_live_update", freeze);
  };
}

export default { initialize, render };
