// A figure holds one bit for each line of the roster.
const roster = JSON.parse(document.getElementById("roster").textContent);
const dialog = document.querySelector("dialog");
document.addEventListener("click", ({ target }) => {
  const figure = target.closest("[data-who]");
  if (!figure) return;
  const bits = atob(figure.dataset.who);
  const rows = roster.filter((_, n) => (bits.charCodeAt(n >> 3) >> (n & 7)) & 1).map((line) => {
    const row = document.createElement("tr");
    for (const text of line) row.insertCell().textContent = text;
    return row;
  });
  dialog.querySelector("h2").textContent = `${figure.title} (${rows.length})`;
  dialog.querySelector("tbody").replaceChildren(...rows);
  dialog.showModal();
});
