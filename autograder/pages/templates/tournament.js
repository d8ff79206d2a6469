let timer;
dialog.addEventListener("close", () => clearInterval(timer));
function opened() {
  const [previous, play, next] = shown.querySelectorAll(".controls button");
  const slider = shown.querySelector("input"), status = shown.querySelector("[role=status]");
  const captions = JSON.parse(status.dataset.captions), last = Number(slider.max);
  function go(move) {
    slider.value = move;
    const step = slider.valueAsNumber;
    for (const piece of shown.querySelectorAll("[data-from]")) {
      piece.style.display = piece.dataset.from <= step && step <= piece.dataset.until ? "" : "none";
    }
    status.textContent = `Move ${step} of ${last}. ${captions[step]}`;
    if (step === last) pause();
  }
  function pause() {
    clearInterval(timer);
    play.textContent = "Play";
  }
  function start() {
    play.textContent = "Pause";
    timer = setInterval(() => go(slider.valueAsNumber + 1), 400);
    go(slider.valueAsNumber === last ? 0 : slider.valueAsNumber);
  }
  const stepping = (by) => () => { pause(); go(slider.valueAsNumber + by); };
  previous.onclick = stepping(-1);
  next.onclick = stepping(1);
  slider.oninput = stepping(0);
  play.onclick = () => (play.textContent === "Play" ? start() : pause());
  start();
}
