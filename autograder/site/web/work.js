// Keeps a student's notebook: saves it, downloads it, brings one back, and keeps it up to date.

import { labels, merged, stamp } from "./merging.js";
import { editions, isSameAssignment, originOf } from "./published.js";
import { nameOf } from "./saved.js";

const SOON = 700; // milliseconds from a change to its saving
const FORMAT = 1; // of what we write in a notebook's metadata

export class Work {
  constructor(app, context) {
    this.app = app;
    this.context = context;
    this.saving = Promise.resolve();
  }

  get name() {
    return nameOf(this.context.path);
  }

  async findOrigin() {
    this.site = await editions();
    this.origin = await originOf(this.context.path, this.context.model.toJSON(), this.site);
  }

  // What has been published again since the page was loaded.
  async news() {
    const [before, now] = [this.site, await editions()];
    if (!before || !now) return {};
    const edition = now.notebooks[this.origin?.source];
    return { python: now.python !== before.python, assignment: edition && edition !== before.notebooks[this.origin.source] };
  }

  // One at a time, or Jupyter takes the earlier save for somebody else's.
  save() {
    return (this.saving = this.saving.catch(() => {}).then(() => this.context.save()));
  }

  saveEveryChange(onFailure) {
    let timer;
    const saveNow = () => {
      clearTimeout(timer);
      timer = undefined;
      if (this.context.model.dirty) this.save().catch(onFailure);
    };
    this.context.model.contentChanged.connect(() => (timer ??= setTimeout(saveNow, SOON)));
    this.context.pathChanged.connect(() => this.save().catch(onFailure));
    document.addEventListener("visibilitychange", saveNow); // a tablet may end a hidden page unasked
    navigator.storage?.persist(); // or a browser that is short of space may clear it
  }

  // What is on the screen, so that it works even when the browser's storage does not.
  download() {
    const notebook = this.context.model.toJSON();
    notebook.metadata.kernelspec = this.origin?.published.metadata.kernelspec ?? notebook.metadata.kernelspec;
    const file = new Blob([JSON.stringify(notebook, null, 1)], { type: "application/x-ipynb+json" });
    Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: this.name }).click();
  }

  // Gives the name under which the notebook that it replaces is kept.
  async bringBack(file) {
    const notebook = await readNotebook(file);
    if (this.origin && !isSameAssignment(notebook, this.origin.published)) {
      throw new Error(`${file.name} belongs to another assignment.`);
    }
    const { model, path } = this.context;
    const content = model.toJSON();
    const time = new Date().toISOString().slice(0, 23).replaceAll(/\D/g, "-");
    const kept = path.replace(/\.ipynb$/, `-until-${time}.ipynb`);
    await this.app.serviceManager.contents.save(kept, { type: "notebook", format: "json", content });
    for (const cell of notebook.cells) delete cell.metadata?.trusted; // it may be anyone's file
    model.fromJSON({ ...notebook, metadata: { ...notebook.metadata, kernelspec: content.metadata.kernelspec } });
    this.update();
    await this.save();
    return nameOf(kept);
  }

  // If the assignment has changed, gives the headings under which the notebook did.
  update() {
    if (!this.origin) return;
    const { model } = this.context;
    const { source, edition, published } = this.origin;
    const notebook = model.toJSON();
    const earlier = notebook.metadata.site;
    if (earlier?.edition === edition || earlier?.format > FORMAT) return;
    // An editor has stripped the cells of all that we know them by, so all would seem missing.
    if (labels(published.cells).length && !labels(notebook.cells).length && !notebook.cells.some(stamp)) return;

    const { cells, changed } = merged(notebook.cells, published.cells);
    const isSame = (cell, at) => cell.source === notebook.cells[at].source;
    if (!changed.length && cells.length === notebook.cells.length && cells.every(isSame)) {
      cells.forEach((cell, at) => model.sharedModel.cells[at].setMetadata(cell.metadata)); // no redrawing
    } else {
      model.fromJSON({ ...notebook, cells });
      model.sharedModel.clearUndoHistory();
    }
    model.setMetadata("site", { format: FORMAT, source, edition });
    return earlier || changed.length ? changed : undefined;
  }
}

async function readNotebook(file) {
  const notebook = await file.text().then(JSON.parse).catch(() => null);
  const isText = (source) => [source].flat().every((line) => typeof line === "string");
  const isCell = (cell) => ["code", "markdown", "raw"].includes(cell?.cell_type) && isText(cell.source);
  if (notebook?.nbformat !== 4 || !Array.isArray(notebook.cells) || !notebook.cells.length || !notebook.cells.every(isCell)) {
    throw new Error(`${file.name} is not a whole Jupyter notebook.`);
  }
  return notebook;
}
