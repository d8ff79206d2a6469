// Shows what the kernel sends, and sends back each action. Nothing is shown as saved until it is.

const PATIENCE = 4000; // milliseconds to wait for an answer
const PAUSE = 400; // in typing, before a comment is saved
const BEAT = 5000;
const LEAVING = ["next", "step", "back", "question", "alone", "student", "marks"];
const NO_ANSWER = "Not saved yet: the kernel has not answered. If it has stopped, run the cell again.";

const LAYOUT = `
  <div class="gk-desk" tabindex="0" role="application" aria-label="Marking desk" data-lm-suppress-shortcuts>
    <header>
      <select data-part="menu" aria-label="Question"></select>
      <progress data-part="bar" aria-label="Progress"></progress><span data-part="progress"></span>
      <form data-part="finder"><input name="student" size="20" placeholder="Go to a name or id (G)" aria-label="Go to a student, by name or id"></form>
      <span data-part="markers"></span>
    </header>
    <div data-part="alert" hidden><span data-part="problem" role="alert"></span> <button data-do="heard">Go on (Esc)</button></div>
    <div data-part="notices" role="status"></div>
    <div data-part="draft" hidden>This comment of yours was not saved:<pre></pre>
      <button data-do="useDraft">Use it for this answer</button><button data-do="dropDraft">Discard it</button></div>
    <div class="gk-columns">
      <div class="gk-work">
        <div data-part="who"></div>
        <iframe data-part="frame" sandbox="allow-same-origin" title="The answer"></iframe>
        <p data-part="empty"></p>
      </div>
      <aside>
        <nav>
          <button data-do="back" title="Left arrow">← Back</button>
          <button data-do="next" class="gk-main" title="Enter">Next to mark ⏎</button>
          <button data-do="step" title="Right arrow">Browse →</button>
        </nav>
        <div data-part="marking">
          <div><b data-part="score"></b> <span data-part="aside"></span></div>
          <button data-part="same" data-do="same"></button>
          <button data-part="keep" data-do="keep">Keep this mark</button>
          <div data-part="items"></div>
          <div class="gk-item"><button data-do="zero"><kbd>0</kbd><span>No points</span></button></div>
          <form data-part="editor" hidden>
            <input name="points" size="4" placeholder="Points" aria-label="The item's points">
            <input name="words" placeholder="What it is for" aria-label="The item's words">
            <button>Save</button><button type="button" data-do="remove">Remove</button>
            <button type="button" data-do="cancel">Cancel</button>
          </form>
          <button data-part="add" data-do="edit" title="Feedback lists an item that gives points for those who missed it too">Add an item</button>
          <label><kbd>p</kbd> Other points <input data-part="other" size="5" inputmode="decimal"></label>
          <label data-part="commenting"><kbd>c</kbd> Comment, in Markdown. Esc leaves it
            <textarea data-part="comment" rows="4"></textarea></label>
        </div>
        <div data-part="holding">
          <ul data-part="reasons"></ul><div data-part="marks"></div>
          <button data-part="accept" data-do="accept">Accept these marks</button>
        </div>
        <div data-part="overall"><b data-part="headline"></b><div data-part="sums"></div></div>
        <footer>
          <button data-part="all" data-do="marks">All their marks</button>
          <button data-part="whole" data-do="whole">Whole notebook</button>
          <button data-part="names" data-do="names">Show names</button>
          <span data-part="saved"></span>
        </footer>
      </aside>
    </div>
  </div>`;

// Users' text only ever goes in through `append`, which never reads it as markup.
function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function render({ model, el }) {
  el.innerHTML = LAYOUT;
  const desk = el.firstElementChild;
  const parts = Object.fromEntries([...desk.querySelectorAll("[data-part]")].map((p) => [p.dataset.part, p]));
  const view = () => model.get("view");
  const drafts = `gk-desk-draft ${location.host} ${view().desk}`;
  const drawn = new Map();
  let unanswered = 0, waiting, typing, editing, shownTurn;

  function send(action, ...words) {
    if (action !== "comment" && action !== "nowhere") saveComment();
    if (action !== "nowhere") parts.saved.textContent = "Working…";
    if (LEAVING.includes(action)) parts.comment.value = ""; // what is typed now is for the next
    unanswered += 1;
    waiting ??= setTimeout(() => alert(NO_ANSWER), PATIENCE);
    model.send({ action, turn: view().turn, words });
  }

  function alert(words) {
    parts.problem.textContent = words;
    parts.alert.hidden = !words;
  }

  function saveComment() {
    if (typing === undefined) return;
    clearTimeout(typing);
    typing = undefined;
    send("comment", parts.comment.value);
  }

  // A comment stays in the browser until the kernel says that it is in the gradebook.
  function offerDraft() {
    const text = localStorage.getItem(drafts);
    if (text) localStorage.setItem(`${drafts} lost`, text);
    localStorage.removeItem(drafts);
    const lost = localStorage.getItem(`${drafts} lost`);
    parts.draft.hidden = !lost;
    parts.draft.querySelector("pre").textContent = lost;
  }

  function typed() {
    localStorage.setItem(drafts, parts.comment.value);
    parts.saved.textContent = "Working…";
    clearTimeout(typing);
    typing = setTimeout(saveComment, PAUSE);
  }

  const local = {
    edit(number) {
      editing = view().items.find((item) => String(item.number) === number);
      parts.editor.points.value = editing?.points ?? "";
      parts.editor.words.value = editing?.words ?? "";
      parts.editor.querySelector("[data-do=remove]").hidden = !editing;
      parts.editor.hidden = false;
      parts.editor.points.focus();
    },
    cancel() {
      parts.editor.hidden = true;
      desk.focus({ preventScroll: true });
    },
    remove() {
      if (confirm("Remove this item from everyone who has it?")) sendItem("", "");
    },
    useDraft() {
      parts.comment.value = localStorage.getItem(`${drafts} lost`);
      local.dropDraft();
      typed();
    },
    dropDraft() {
      localStorage.removeItem(`${drafts} lost`);
      parts.draft.hidden = true;
    },
  };

  function sendItem(points, words) {
    send("item", String(editing?.number ?? ""), points, words, editing ? `${editing.points} ${editing.words}` : "");
  }

  // Only what has changed is drawn again, so that a click or an open menu is not lost.
  function draw(part, data, elements) {
    if (drawn.get(part) === JSON.stringify(data)) return;
    drawn.set(part, JSON.stringify(data));
    part.replaceChildren(...data.map(elements));
  }

  function itemRow({ number, shown, words, on }, place) {
    const tick = { "data-do": "tick", "data-with": number, "aria-pressed": on };
    return make("div", { class: "gk-item" },
      make("button", tick, make("kbd", {}, place < 9 ? place + 1 : " "), make("b", {}, shown), make("span", {}, words)),
      make("button", { "data-do": "edit", "data-with": number, "aria-label": `Edit: ${words}` }, "✎"));
  }

  function show() {
    const now = view(), beat = now.action === "nowhere", moved = now.turn !== shownTurn;
    unanswered = Math.max(0, unanswered - 1);
    if (!unanswered) waiting = void clearTimeout(waiting);
    alert(now.problem);
    if (now.action === "comment" && !now.failed && localStorage.getItem(drafts) === now.words[0]) {
      localStorage.removeItem(drafts);
    }
    if (LEAVING.includes(now.action) && typing) {
      parts.comment.value = [now.comment, parts.comment.value].filter(Boolean).join("\n");
      typed();
    } else if (moved || LEAVING.includes(now.action) || now.action === "same") {
      offerDraft();
      typing = void clearTimeout(typing);
      parts.comment.value = now.comment ?? "";
    } else if (now.action === "comment" && now.failed) offerDraft();
    if (moved || !(beat || parts.other.matches(":focus"))) parts.other.value = now.other ?? "";
    if (now.action === "item" && !now.failed) local.cancel();
    if (now.action === "question" || !now.items) parts.editor.hidden = true;
    if (now.action === "student" && !now.failed) {
      parts.finder.reset();
      desk.focus({ preventScroll: true });
    }
    shownTurn = now.turn;

    for (const name of ["progress", "who", "score", "aside"]) parts[name].textContent = now[name] ?? "";
    parts.saved.textContent = unanswered || typing ? "Working…" : parts.problem.textContent ? "" : "Saved";
    parts.markers.textContent = `Marking as ${now.marker}` + (now.others.length ? `, with ${now.others.join(", ")}` : "");
    parts.headline.textContent = now.overall?.headline ?? "";
    parts.empty.textContent = now.open ? "" : now.empty;
    parts.same.textContent = `An identical answer has ${now.twin}. Give the same`;
    Object.assign(parts.bar, { max: now.total || 1, value: now.done ?? 0 });
    for (const name of ["whole", "names"]) parts[name].setAttribute("aria-pressed", now[name]);
    const visible = {
      bar: now.items, frame: now.open, marking: now.items && now.open, holding: now.reasons && now.open,
      same: now.twin, keep: now.stale, add: now.can_comment, commenting: now.can_comment,
      accept: now.reasons?.length, whole: now.items && now.open,
      overall: now.overall, all: now.items && now.overall,
    };
    for (const [name, on] of Object.entries(visible)) parts[name].hidden = !on;
    draw(parts.menu, now.menu, ([value, words]) => make("option", { value }, words));
    parts.menu.value = now.question;
    draw(parts.notices, now.notices, (words) => make("div", {}, words));
    draw(parts.sums, now.overall?.parts ?? [], (words) => make("div", {}, words));
    draw(parts.items, now.items ?? [], itemRow);
    draw(parts.reasons, now.reasons ?? [], (words) => make("li", {}, words));
    draw(parts.marks, now.marks ?? [], ([name, title, score]) =>
      make("div", { class: "gk-item" },
        make("button", { "data-do": "alone", "data-with": name }, make("span", {}, title), make("b", {}, score))));
    desk.dataset.turn = now.turn;
  }

  function onKey(event) {
    const { key, target, ctrlKey, metaKey, altKey, repeat } = event;
    if (ctrlKey || metaKey || altKey || key === "Tab") return;
    event.stopPropagation(); // or the notebook would act on it
    if (target.matches("input, textarea, select")) {
      if (key === "Escape" || (key === "Enter" && target === parts.other)) {
        event.preventDefault();
        desk.focus({ preventScroll: true });
      }
      return;
    }
    const moves = { ArrowLeft: "back", ArrowRight: "step", n: "next", Escape: "heard" };
    if (!target.matches("button, summary")) moves.Enter = "next";
    const item = view().items?.[key - 1], marking = !parts.marking.hidden;
    if (moves[key]) send(moves[key]);
    else if (key === "g") parts.finder.student.focus();
    else if (marking && repeat) return;
    else if (marking && item) send("tick", String(item.number));
    else if (marking && key === "0") send("zero");
    else if (marking && key === "c") parts.comment.focus();
    else if (marking && key === "p") parts.other.select(), parts.other.focus();
    else return;
    event.preventDefault();
  }

  function showFrame() {
    if (document.activeElement === parts.frame) desk.focus({ preventScroll: true });
    parts.frame.srcdoc = model.get("frame");
  }

  desk.addEventListener("keydown", onKey);
  desk.addEventListener("click", ({ target, detail }) => {
    const { do: action, with: words } = target.closest("[data-do]")?.dataset ?? {};
    if (!action) return;
    if (detail) desk.focus({ preventScroll: true }); // after the mouse, Enter goes on to the next
    if (local[action]) local[action](words);
    else send(action, ...(words ? [words] : []));
  });
  parts.frame.addEventListener("load", () => {
    const inside = parts.frame.contentDocument;
    inside.addEventListener("keydown", onKey);
    inside.addEventListener("click", (event) => event.target.closest("a") && event.preventDefault());
  });
  parts.menu.addEventListener("change", () => {
    send("question", parts.menu.value);
    desk.focus({ preventScroll: true });
  });
  parts.finder.addEventListener("submit", (event) => {
    event.preventDefault();
    if (parts.finder.student.value.trim()) send("student", parts.finder.student.value);
  });
  parts.other.addEventListener("change", () => send("other", parts.other.value));
  parts.comment.addEventListener("input", typed);
  parts.comment.addEventListener("blur", saveComment);
  parts.editor.addEventListener("submit", (event) => {
    event.preventDefault();
    sendItem(parts.editor.points.value || "?", parts.editor.words.value);
  });
  model.on("change:view", show);
  model.on("change:frame", showFrame);
  show();
  showFrame();
  requestAnimationFrame(() => desk.focus());
  const beating = setInterval(() => unanswered || typing || send("nowhere"), BEAT);
  return () => clearInterval(beating);
}

export default { render };
