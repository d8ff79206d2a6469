// Shows the place in the queue as it changes, and reloads when there is more to show.
const { url, xsrf } = document.currentScript.dataset;
const place = document.querySelector("#place");
const isChoosingFiles = () => document.querySelector("[type=file]")?.files.length;
const sleep = (seconds) => new Promise((wake) => setTimeout(wake, 1000 * seconds));

// Null while the service is away, as it is during a restart.
async function standing() {
  const reply = await fetch(url, { headers: { "X-XSRFToken": xsrf } }).catch(() => null);
  return reply?.ok ? reply.json().catch(() => null) : null;
}

async function follow() {
  let before, pause = 0.5;
  for (;;) {
    const now = await standing();
    if (now) {
      if (place && now.place) place.textContent = now.place;
      const shown = JSON.stringify({ ...now, place: Boolean(now.place) });
      before ??= shown;
      const hasLeftTheQueue = place && !now.place;
      if ((hasLeftTheQueue || shown !== before) && !isChoosingFiles()) return location.reload();
    }
    // A whole class may have this page open, so it asks often only near the front of the queue.
    pause = now?.place ? Math.min(0.3 + now.place / 10, 15) : Math.min(1.5 * pause, 60);
    await sleep(pause);
    while (document.hidden) await sleep(0.5);
  }
}
follow();
