export const pause = (milliseconds) => new Promise((go) => setTimeout(go, milliseconds));

// What `find` gives, once it gives something. Jupyter tells a page's own scripts of nothing.
export async function once(find) {
  while (!find()) await pause(100);
  return find();
}
