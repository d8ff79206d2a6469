// Each page defines `opened`, which finishes what the dialog shows.
const dialog = document.querySelector("dialog"), shown = document.getElementById("shown");
document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-open]");
  if (!button) return;
  shown.replaceChildren(document.getElementById(button.dataset.open).content.cloneNode(true));
  opened(button);
  dialog.showModal();
});
