// The notebooks that this browser keeps for the site, read without starting JupyterLite.

const ROOT = new URL("../..", import.meta.url);

export const addressOf = (path) => new URL(`notebooks/index.html?path=${encodeURIComponent(path)}`, ROOT).href;
export const nameOf = (path) => path.split("/").pop();
export const isSetAside = (path) => /-until-[\d-]+\.ipynb$/.test(path);

const answer = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

// The latest first. `source` is the published notebook that each began as.
export async function savedNotebooks() {
  const opening = indexedDB.open(`JupyterLite Storage - ${ROOT.pathname}`);
  opening.onupgradeneeded = () => opening.transaction.abort(); // it is JupyterLite's to create
  const storage = await answer(opening).catch(() => null);
  if (!storage?.objectStoreNames.contains("files")) return storage?.close() ?? [];
  const files = await answer(storage.transaction("files").objectStore("files").getAll());
  storage.close();
  return files
    .filter((file) => file?.type === "notebook")
    .map(({ path, last_modified, content }) => ({ path, when: new Date(last_modified), source: content?.metadata?.site?.source }))
    .sort((one, other) => other.when - one.when);
}
