// Makes renaming a file safe, on each of Jupyter's pages.

import { once } from "./waiting.js";

const app = await once(() => window.jupyterapp);
const { contents } = app.serviceManager;

const rename = contents.rename.bind(contents);
contents.rename = async (path, wanted) => {
  const name = path.endsWith(".ipynb") && !wanted.endsWith(".ipynb") ? `${wanted}.ipynb` : wanted;
  // JupyterLite would lose a file whose name has a %, and write over one that is there.
  if (name.includes("%")) throw new Error("A name cannot have a % in it.");
  const isTaken = await contents.get(name, { content: false }).then(() => true, () => false);
  if (isTaken) throw new Error(`There is already a file called ${name}. Choose another name.`);
  return rename(path, name);
};

// Jupyter Notebook would go on to an address that only its own server could answer.
app.shell.currentChanged.connect(keepAddressTrue);
keepAddressTrue();

function keepAddressTrue() {
  const context = app.shell.currentWidget?.context;
  if (!context) return;
  history.pushState = () => history.replaceState(history.state, "", `?path=${encodeURIComponent(context.path)}`);
  context.pathChanged.connect(() => history.pushState());
}
