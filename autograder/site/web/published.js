// What the site has now, which may not be what it had when the student began.

import { digest, labels } from "./merging.js";

const read = (path) =>
  fetch(`../${path.split("/").map(encodeURIComponent).join("/")}`).then((answer) => answer.json()).catch(() => null);

// Names each published notebook. Its values change when the files that they stand for do.
export const editions = () => read("editions.json");

export function isSameAssignment(notebook, published) {
  const [ours, theirs] = [labels(published.cells), new Set(labels(notebook.cells))];
  return 2 * ours.filter((label) => theirs.has(label)).length >= Math.min(ours.length, theirs.size);
}

// The published notebook that this one began as, whatever it is now called. A student's own has none.
export async function originOf(path, notebook, site) {
  const paths = Object.keys(site?.notebooks ?? {});
  const folder = (it) => it.split("/")[0];
  const known = [notebook.metadata.site?.source, path].find((it) => paths.includes(it));
  for (const source of known ? [known] : paths.filter((it) => folder(it) === folder(path))) {
    const published = await read(`files/${source}`);
    if (!published) continue;
    const isLabelled = labels(notebook.cells).length && labels(published.cells).length;
    if (known || (isLabelled && isSameAssignment(notebook, published))) {
      return { source, published, edition: digest(site.notebooks[source] + JSON.stringify(published)) };
    }
  }
}
