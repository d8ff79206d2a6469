// node precompile.mjs FOLDER: runs precompile.py in the Pyodide of the site that is in FOLDER.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

// Left to itself, Node.js would print all of Pyodide, which is one line.
process.on("uncaughtException", (error) => {
  console.error(error.message);
  process.exit(1);
});

const site = process.argv[2];
const { loadPyodide } = await import(pathToFileURL(`${site}/pyodide/pyodide.mjs`));
const pyodide = await loadPyodide();
pyodide.mountNodeFS("/site", site);
pyodide.runPython(`${readFileSync(new URL("precompile.py", import.meta.url))}\nmain()`);
