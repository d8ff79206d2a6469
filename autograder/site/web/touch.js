// Jupyter's menus act on the item that the pointer last moved over, and a finger does not hover.
{
  const inMenu = (event) => event.pointerType === "touch" && event.target.closest?.(".lm-Menu");

  const hoverFirst = (event) => {
    const menu = inMenu(event);
    if (!menu) return;
    const { clientX, clientY, target } = event;
    menu.dispatchEvent(new PointerEvent("pointermove", { clientX, clientY }));
    // Or the tap would also click whatever is under the menu once that has closed.
    target.addEventListener("touchend", (end) => end.cancelable && end.preventDefault(), { once: true });
  };
  addEventListener("pointerdown", hoverFirst, true);
  // A finger leaves as it lifts, which would close the submenu that it has just opened.
  addEventListener("pointerleave", (event) => inMenu(event) && event.stopPropagation(), true);
}
