// Shows the place in the queue as it changes, and reloads when there is more to show.
const { url, xsrf } = document.currentScript.dataset;
const place = document.querySelector("#place");
const isChoosingFiles = () => document.querySelector("[type=file]")?.files.length;

async function standing() {
  const reply = await fetch(url, { headers: { "X-XSRFToken": xsrf } });
  if (reply.status >= 500) throw new Error("The service may be restarting.");
  return reply.json();
}

async function follow() {
  let before, pause = place ? 0.5 : 0;
  for (;;) {
    await new Promise((wake) => setTimeout(wake, 1000 * pause));
    const now = document.hidden && before ? null : await standing().catch(() => null);
    pause = now?.place ? Math.min(0.5 + now.place / 10, 10) : 5;
    if (!now) continue;
    if (place && now.place) place.textContent = now.place;
    const shown = JSON.stringify({ ...now, place: Boolean(now.place) });
    before ??= shown;
    const hasLeftTheQueue = place && !now.place;
    if ((hasLeftTheQueue || shown !== before) && !isChoosingFiles()) return location.reload();
  }
}
follow();
