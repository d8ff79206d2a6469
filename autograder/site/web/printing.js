// Jupyter takes milliseconds over each piece that Python prints, so pieces that come close
// together are joined. kernel/limit_output.js is the other half of this.
{
  const GATHER = 100; // milliseconds

  // On a host that isolates its pages, JupyterLite would use a channel that neither half sees.
  Object.defineProperty(window, "crossOriginIsolated", { value: false });

  window.Worker = class extends Worker {
    #held;

    constructor(...details) {
      super(...details);
      this.addEventListener("message", (event) => event.isTrusted && this.#gather(event));
    }

    #gather(event) {
      const message = event.data?._kernelMessage;
      const isText = message?.type === "stream";
      const place = (it) => `${it.bundle.name} ${it.parentHeader?.msg_id}`;
      if (this.#held && !(isText && place(message) === place(this.#held))) this.#release();
      if (!isText) return;
      if (message.isCut) window.dispatchEvent(new CustomEvent("gk-cut", { detail: message.bundle.text }));
      event.stopImmediatePropagation();
      if (this.#held) {
        this.#held.bundle.text += message.bundle.text;
      } else {
        this.#held = message;
        setTimeout(() => this.#release(), GATHER);
      }
    }

    #release() {
      const _kernelMessage = this.#held;
      this.#held = undefined;
      if (_kernelMessage) this.dispatchEvent(new MessageEvent("message", { data: { _kernelMessage } }));
    }
  };
}
