// Keeps a student's notebook: saves it, downloads it, brings one back, and updates its checks.

const SOON = 700; // milliseconds from a change to its saving

const marking = (cell) => cell.metadata?.nbgrader ?? {};
const isAnswer = (cell) => marking(cell).solution;
const isCheck = (cell) => marking(cell).grade && !isAnswer(cell);
const labels = (cells) => cells.map((cell) => marking(cell).grade_id).filter(Boolean);

export class Work {
  constructor(app, context) {
    this.app = app;
    this.context = context;
    this.saving = Promise.resolve();
  }

  get name() {
    return this.context.path.split("/").pop();
  }

  // The notebook as the site has it now. One that the student made has none.
  async fetchPublished() {
    const path = this.context.path.split("/").map(encodeURIComponent).join("/");
    this.published = await fetch(`../files/${path}`).then((answer) => answer.json()).catch(() => null);
  }

  // One at a time, or Jupyter takes the earlier save for somebody else's.
  save() {
    return (this.saving = this.saving.catch(() => {}).then(() => this.context.save()));
  }

  saveEveryChange(onFailure) {
    let timer;
    this.context.model.contentChanged.connect(() => {
      timer ??= setTimeout(() => {
        timer = undefined;
        if (this.context.model.dirty) this.save().catch(onFailure);
      }, SOON);
    });
    navigator.storage?.persist(); // or a browser that is short of space may clear it
  }

  // What is on the screen, so that it works even when the browser's storage does not.
  download() {
    const notebook = this.context.model.toJSON();
    notebook.metadata.kernelspec = this.published?.metadata.kernelspec ?? notebook.metadata.kernelspec;
    const file = new Blob([JSON.stringify(notebook, null, 1)], { type: "application/x-ipynb+json" });
    Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: this.name }).click();
  }

  // Whether the teacher has changed a locked cell that is no check, such as the setup.
  get isOutdated() {
    const mine = new Map(this.context.model.toJSON().cells.map(marking).map((it) => [it.grade_id, it.checksum]));
    const given = (this.published?.cells ?? []).filter((cell) => !isAnswer(cell) && !isCheck(cell)).map(marking);
    return given.some(({ grade_id, checksum }) => mine.get(grade_id) && mine.get(grade_id) !== checksum);
  }

  // Gives the name under which the notebook that it replaces is kept.
  async bringBack(file) {
    const notebook = await readNotebook(file);
    const ours = labels(this.published?.cells ?? []);
    const theirs = new Set(labels(notebook.cells));
    const shared = ours.filter((label) => theirs.has(label)).length;
    if (theirs.size && 2 * shared < Math.min(ours.length, theirs.size)) {
      throw new Error(`${file.name} belongs to another assignment.`);
    }
    const { model, path } = this.context;
    const content = model.toJSON();
    const time = new Date().toISOString().slice(0, 23).replaceAll(/\D/g, "-");
    const kept = path.replace(/\.ipynb$/, `-until-${time}.ipynb`);
    await this.app.serviceManager.contents.save(kept, { type: "notebook", format: "json", content });
    for (const cell of notebook.cells) delete cell.metadata?.trusted; // it may be anyone's file
    model.fromJSON({ ...notebook, metadata: { ...notebook.metadata, kernelspec: content.metadata.kernelspec } });
    this.updateChecks();
    await this.save();
    return kept.split("/").pop();
  }

  // Replaces changed test cells, and adds missing questions. Gives how many cells that was.
  updateChecks() {
    const shared = this.context.model.sharedModel;
    const saved = shared.cells.map((cell) => cell.toJSON());
    if (!labels(saved).length) return 0; // an editor has stripped them, so all would seem missing
    let next = 0;
    let changes = 0;
    for (const cell of this.published?.cells ?? []) {
      const { grade_id, checksum, points } = marking(cell);
      const at = saved.findIndex((mine) => (grade_id ? marking(mine).grade_id === grade_id : cell.id && mine.id === cell.id));
      if (at >= 0) {
        next = at + 1;
        const mine = marking(saved[at]);
        if (!isCheck(cell) || !isCheck(saved[at]) || (mine.checksum === checksum && mine.points === points)) continue;
        shared.deleteCell(at);
        shared.insertCell(at, cell);
        changes++;
      } else if (grade_id) {
        saved.splice(next, 0, cell);
        shared.insertCell(next++, cell);
        changes++;
      }
    }
    return changes;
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
