// Keeps a form's controls and one line of its cell alike. The line is the answer, and it is
// changed through the cell's editor, as if it were typed: so it can be undone, and is saved.
customElements.get("gk-form") || customElements.define("gk-form", class extends HTMLElement {
  connectedCallback() {
    this.cell = this.closest(".jp-CodeCell");
    if (!this.cell) return; // another front end, where the answer is typed
    this.watcher = new MutationObserver(() => this.read());
    const input = this.cell.querySelector(".jp-Cell-inputWrapper") ?? this.cell;
    this.watcher.observe(input, { childList: true, characterData: true, subtree: true });
    this.oninput = () => this.write();
    queueMicrotask(() => this.read());
  }

  disconnectedCallback() {
    this.watcher?.disconnect();
  }

  get controls() {
    return [...this.querySelectorAll("input")];
  }

  // As CodeMirror's EditorView.findFromDOM does, which an output cannot import.
  get editor() {
    const content = this.cell.querySelector(".jp-InputArea .cm-content");
    return (content?.cmTile?.root ?? content?.cmView?.rootView)?.view;
  }

  // The answer's line, or else nbgrader's own blank. Nothing that we could spoil is given.
  place() {
    if (!this.editor || this.editor.state.readOnly) return null;
    const source = this.editor.state.doc.toString();
    if (/BEGIN\sSOLUTION/.test(source)) return null; // an author's click would change the key
    const lines = [...source.matchAll(new RegExp(`^${this.dataset.name} *=(?!=) *(.*)$`, "gm"))];
    const found = lines.at(-1) ?? /^(?:#.*\n)?raise NotImplementedError\(\)$/m.exec(source);
    if (!found) return null;
    const to = found.index + found[0].length;
    if (/^(?!\s*(#|$))/m.test(source.slice(to))) return null; // more code follows
    return { from: found.index, to, value: found[1] ?? "None" };
  }

  read() {
    const place = this.place();
    const value = place?.value ?? "None";
    const quoted = [...value.matchAll(/"(?:\\.|[^"\\])*"|'[^']*'|#.*/g)]
      .filter(([text]) => text[0] !== "#")
      .map(([text]) => text.slice(1, -1).replace(/\\(["\\])/g, "$1"));
    const labels = quoted.join().toLowerCase().split(/[\s,]+/);
    for (const control of this.controls) {
      control.disabled = !place;
      if (control.type !== "text") control.checked = labels.includes(control.value.toLowerCase());
      else if (control !== document.activeElement)
        control.value = quoted[0] ?? value.replace(/^None\b|#.*/g, "").trim();
    }
    const status = this.querySelector("[role=status]");
    this.typing ??= status.textContent;
    const words = place ? "Your answer goes into the cell above. Then run that cell, and save." : this.typing;
    if (status.textContent !== words) status.textContent = words;
  }

  write() {
    const place = this.place();
    if (!place) return this.read();
    const insert = `${this.dataset.name} = ${this.python()}`;
    this.editor.dispatch({ changes: { from: place.from, to: place.to, insert } });
  }

  python() {
    const chosen = this.controls.filter((it) => it.checked).map((it) => JSON.stringify(it.value));
    const text = this.controls[0].value.trim();
    if (this.dataset.kind === "choose_one") return chosen[0];
    if (this.dataset.kind === "choose_many") return chosen.length ? `[${chosen.join(", ")}]` : "None";
    if (this.dataset.kind === "give_number" && /^-?(0|[1-9]\d*)(\.\d+)?$/.test(text)) return text;
    return text ? JSON.stringify(text) : "None";
  }
});
