// Adds to the front page the notebooks that a student has renamed, copied or made.

import { addressOf, isSetAside, nameOf, savedNotebooks } from "./saved.js";

const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const published = new Map([...document.querySelectorAll("a[data-path]")].map((link) => [link.dataset.path, link]));
const saved = await savedNotebooks();

for (const { path, when, source } of saved.filter(({ path }) => !published.has(path))) {
  const link = make("a", { href: addressOf(path), textContent: nameOf(path) });
  const original = published.get(source);
  if (original && !isSetAside(path)) {
    Object.assign(link, { className: "open", textContent: `Open ${nameOf(path)}` });
    original.before(link);
    original.hidden = !saved.some((other) => other.path === source); // then it was renamed
  } else {
    const row = make("li");
    row.append(link, ` was saved on ${when.toLocaleString()}`);
    document.querySelector("#others ul").append(row);
    document.querySelector("#others").hidden = false;
  }
}

addEventListener("pageshow", ({ persisted }) => persisted && location.reload()); // after Back
