// Shows the markup that Python sends, and sends back the name of each key or click.

function render({ model, el }) {
  el.innerHTML = `
    <div class="gk-panel" data-lm-suppress-shortcuts="true">
      <div class="gk-main">
        <div class="gk-picture" role="application" tabindex="0"></div>
        <div class="gk-status" role="status"></div>
      </div>
      <div class="gk-side">
        <div class="gk-controls"></div>
        <pre class="gk-problem" role="alert"></pre>
        <div class="gk-help"></div>
      </div>
    </div>`;
  const panel = el.firstElementChild;
  const part = (name) => panel.querySelector(`.gk-${name}`);
  const typed = () => [...panel.querySelectorAll("[data-field]")];
  let shownControls;

  function send(action) {
    const fields = Object.fromEntries(typed().map((box) => [box.dataset.field, box.value]));
    model.send({ action, fields });
  }

  // Redrawing must not lose what is being typed, or where the keyboard is.
  function showControls(markup) {
    if (markup === shownControls) return;
    shownControls = markup;
    const all = () => [...part("controls").querySelectorAll("button, input, select, textarea")];
    const focused = all().indexOf(document.activeElement);
    const values = typed().map((box) => [box.dataset.field, box.value]);
    part("controls").innerHTML = markup;
    for (const [name, value] of values) {
      const box = panel.querySelector(`[data-field="${name}"]`);
      if (box) box.value = value;
    }
    if (focused >= 0) (all()[focused] ?? part("picture")).focus({ preventScroll: true });
  }

  function show() {
    const view = model.get("view");
    part("picture").innerHTML = view.picture;
    part("picture").setAttribute("aria-label", `${view.title}. ${view.help}`);
    part("status").textContent = view.status;
    part("problem").textContent = view.problem;
    part("help").textContent = view.help;
    showControls(view.controls);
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
    if (target.dataset.action === "copy") copy(target);
    else send(target.dataset.action);
    if (part("picture").contains(target)) part("picture").focus({ preventScroll: true });
  });

  panel.addEventListener("change", ({ target }) => {
    if (target.matches("select")) send(`${target.dataset.action} ${target.value}`);
  });

  panel.addEventListener("keydown", (event) => {
    event.stopPropagation();
    const { target, key } = event;
    if (target.matches("input") && key === "Enter") send(target.dataset.action);
    if (key === "Tab" || event.ctrlKey || event.metaKey || event.altKey) return;
    if (target.matches("input, select, textarea")) return;
    if (target.matches("button") && (key === "Enter" || key === " ")) return;
    event.preventDefault();
    const name = key.length === 1 ? key.toLowerCase() : (event.shiftKey ? "Shift+" : "") + key;
    const action = model.get("view").keys[name];
    if (action) send(action);
  });

  model.on("change:view", show);
  show();
  return () => model.off("change:view", show);
}

export default { render };
