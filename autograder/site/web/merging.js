// Brings a student's cells up to date with the published ones, and drops nothing that they wrote.
//
// Each cell that came from the teacher is stamped with a digest of what it said then. So we can
// tell who has changed it since. A notebook from elsewhere has no stamps, and we assume the student.

const NEW_START = "*Your teacher has changed what the next cell starts as. Yours is as you left it. The new one reads:*";
const OLD_COPY = "*The cell above is your teacher's latest. The next is your earlier copy, kept in case you wrote in it.*";

const marking = (cell) => cell.metadata?.nbgrader ?? {};
const label = (cell) => marking(cell).grade_id;
export const labels = (cells) => cells.map(label).filter(Boolean);
export const isAnswer = (cell) => marking(cell).solution;
const isLocked = (cell) => label(cell) && !isAnswer(cell) && ["locked", "grade", "task"].some((it) => marking(cell)[it]);
const isText = (cell) => cell.cell_type === "markdown" && !isAnswer(cell);
const text = (cell) => [cell.source].flat().join("");

// FNV-1a. The browser's own digests are missing where a site is not served over HTTPS.
export function digest(words) {
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(words)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(16);
}

export const stamp = (cell) => cell.metadata?.site_given;
const stamped = (cell) => ({ ...cell, metadata: { ...cell.metadata, site_given: digest(text(cell)) } });
export const isUntouched = (cell) => (stamp(cell) ? stamp(cell) === digest(text(cell)) : isLocked(cell));
const note = (source) => stamped({ cell_type: "markdown", source });

// Gives the new cells, and the headings under which something has changed.
export function merged(mine, published) {
  const given = published.map(stamped);
  const partners = paired(mine, given);
  const taken = new Set(partners.values());
  const current = new Set(given.map(stamp));
  const cells = [];
  const changed = new Set();
  let heading = "";

  const keepOwnCellsFrom = (start) => {
    for (const cell of mine.slice(start)) {
      if (taken.has(cell)) break;
      if (isUntouched(cell) && !current.has(stamp(cell))) changed.add(heading); // it was withdrawn
      else cells.push(cell);
    }
  };

  keepOwnCellsFrom(0);
  for (const cell of given) {
    const partner = partners.get(cell);
    if (isText(cell)) heading = text(cell).match(/^#+ +(.*)/m)?.[1] ?? heading;
    if (!partner || teacherChanged(partner, cell)) changed.add(heading);
    cells.push(...(partner ? updated(partner, cell) : [cell]));
    if (partner) keepOwnCellsFrom(mine.indexOf(partner) + 1);
  }
  return { cells: withUniqueIds(cells), changed: [...changed] };
}

function teacherChanged(mine, given) {
  if (["checksum", "points"].some((it) => marking(mine)[it] !== marking(given)[it])) return true;
  if (JSON.stringify(mine.attachments ?? {}) !== JSON.stringify(given.attachments ?? {}) && isText(given)) return true;
  return stamp(mine) ? stamp(mine) !== stamp(given) : isText(given) && text(mine) !== text(given);
}

// What takes the place of one of the student's cells.
function updated(mine, given) {
  const kept = { ...mine, metadata: { ...mine.metadata, ...given.metadata } };
  if (!teacherChanged(mine, given)) return [isLocked(given) && text(mine) !== text(given) ? given : kept];
  if (isUntouched(mine) || text(mine) === text(given)) return [given];
  if (isText(given) || isLocked(given)) {
    const cell_type = mine.cell_type === "code" ? "raw" : mine.cell_type; // so that it does not run
    return [given, note(OLD_COPY), { cell_type, source: mine.source, attachments: mine.attachments, metadata: {} }];
  }
  if (stamp(mine) === stamp(given)) return [kept];
  return [note(`${NEW_START}\n\n${text(given).replace(/^/gm, "    ")}`), kept];
}

// Which of the student's cells each published one is, by the surest sign first.
function paired(mine, given) {
  const partners = new Map();
  const free = new Set(mine);
  const standsInItsPlace = (own, cell) => {
    const before = given[given.indexOf(cell) - 1];
    if (before && !partners.has(before)) return false;
    const between = mine.slice(mine.indexOf(partners.get(before)) + 1, mine.indexOf(own) + 1);
    return between.includes(own) && between.every((other) => free.has(other));
  };
  const couldBe = (own, cell) => own.cell_type === cell.cell_type && !(label(own) && label(cell));
  const signs = [
    (own, cell) => label(cell) && label(own) === label(cell),
    (own, cell) => couldBe(own, cell) && !isAnswer(cell) && (stamp(own) === stamp(cell) || text(own) === text(cell)),
    (own, cell) => cell.id && own.id === cell.id && own.cell_type === cell.cell_type,
    (own, cell) => isText(own) && isText(cell) && stamp(own) && standsInItsPlace(own, cell),
  ];
  for (const sign of signs) {
    for (const cell of given.filter((cell) => !partners.has(cell))) {
      const own = [...free].find((own) => sign(own, cell));
      if (own) partners.set(cell, own);
      free.delete(own);
    }
  }
  return partners;
}

function withUniqueIds(cells) {
  const seen = new Set();
  return cells.map(({ id, ...cell }) => (id && !seen.has(id) && seen.add(id) ? { id, ...cell } : cell));
}
