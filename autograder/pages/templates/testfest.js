function opened(button) {
  shown.querySelector("[role=status]").textContent = button.title;
}
