// The filter, the scan and the two lists.
import { find, list } from './endpoint.js';
import { open } from './operation.js';
import { badge, button, byId, caller, explain, make, time, translate, worded } from './view.js';

/** @import { Entry } from './endpoint.js' */

const STATES = 'unfinished undoing stuck in_doubt lapsed late diverged kept_failure done unreadable'.split(' ');
const ROWS_AT_A_TIME = 100;

const form = /** @type {HTMLFormElement} */ (byId('filter'));
/** @type {Map<string, Entry>} */
const entries = new Map();
const rows = { person: ROWS_AT_A_TIME, background: ROWS_AT_A_TIME };
let scan = new AbortController();
let whole = false;

/** @param {Entry} entry */
function drawRow(entry) {
  const opener = make(
    'button',
    { type: 'button', id: `row-${entry.record}`, onclick: () => open(entry, changed) },
    entry.startedAt ? time(entry.startedAt) : worded('i', 'unknown'),
    badge(entry.state),
    make('b', {}, entry.type ?? ''),
    caller(entry.caller),
    make('code', {}, entry.key ?? entry.record),
  );
  return make('li', {}, opener);
}

/** @param {'person' | 'background'} name @param {Entry[]} all */
function drawList(name, all) {
  const more = () => {
    const next = all[rows[name]];
    rows[name] += ROWS_AT_A_TIME;
    draw();
    byId(`row-${next.record}`).focus();
  };
  // An empty list is news only once the whole store has been seen.
  byId(name).hidden = !whole && all.length === 0;
  byId(name).replaceChildren(
    worded('h2', name, {}, all.length),
    make('ol', {}, ...all.slice(0, rows[name]).map(drawRow)),
    all.length > rows[name] ? button('more', more, 'more') : '',
  );
}

function draw() {
  const focused = document.activeElement?.id;
  /** @param {Entry} entry */
  const started = (entry) => Date.parse(entry.startedAt ?? '') || 0;
  const all = [...entries.values()].sort((one, other) => started(one) - started(other));
  drawList(
    'person',
    all.filter((entry) => entry.needsPerson),
  );
  drawList(
    'background',
    all.filter((entry) => !entry.needsPerson),
  );
  if (focused) document.getElementById(focused)?.focus();
}

/** @param {Entry} before @param {Entry | null} now */
function changed(before, now) {
  if (now?.needsPerson === undefined) entries.delete(before.record);
  else if (entries.has(before.record)) entries.set(before.record, now);
  draw();
}

/** @param {Record<string, string>} query @param {AbortSignal} signal */
async function scanAll(query, signal) {
  let scanned = 0;
  for (let cursor = ''; ; ) {
    byId('status').replaceChildren(worded('span', 'scanning', {}, scanned, entries.size));
    const page = await list({ ...query, cursor }, signal);
    for (const entry of [...page.inDoubt, ...(page.unfinished ?? [])]) {
      // A step that is listed by itself is shown within its operation.
      if (!(entry.step && entry.steps)) entries.set(entry.record, entry);
    }
    if (page.partial) byId('problem').replaceChildren(worded('b', 'partial'), ' ', page.partial);
    scanned += page.scanned ?? 0;
    whole = !page.next;
    draw();
    if (!page.next) break;
    cursor = page.next;
  }
  byId('status').replaceChildren(worded('span', 'scanned', {}, entries.size), ' ', time(new Date().toISOString()));
}

/** @param {Record<string, string>} query */
async function lookUp(query) {
  const found = query.type ? await find(query) : null;
  if (found) open(found, changed);
  else byId('problem').replaceChildren(worded('b', query.type ? 'status404' : 'keyNeedsType'));
}

/** What the form asks for, without what was left empty. */
function asked() {
  const given = [...new FormData(form)].map(([name, value]) => [name, String(value).trim()]).filter(([, text]) => text);
  return Object.fromEntries(
    given.map(([name, text]) => [name, name === 'from' || name === 'to' ? new Date(text).toISOString() : text]),
  );
}

async function search() {
  const query = asked();
  byId('problem').replaceChildren();
  if (query.key) return lookUp(query).catch((failure) => byId('problem').replaceChildren(...explain(failure)));
  scan.abort();
  const own = new AbortController();
  scan = own;
  whole = false;
  entries.clear();
  draw();
  byId('scan').hidden = false;
  try {
    await scanAll(query, own.signal);
  } catch (failure) {
    if (scan !== own) return;
    byId('status').replaceChildren(worded('span', 'incomplete', {}, entries.size));
    if (!own.signal.aborted) byId('problem').replaceChildren(...explain(failure));
  }
  byId('scan').hidden = true;
}

byId('states').append(
  worded('option', 'any', { value: '' }),
  ...STATES.map((value) => worded('option', value, { value })),
);
for (const [name, value] of new URLSearchParams(location.search)) {
  const field = form.elements.namedItem(name);
  if (field instanceof HTMLInputElement || field instanceof HTMLSelectElement) field.value = value;
}
byId('language').onclick = () => translate(true);
byId('stop').onclick = () => scan.abort();
form.onsubmit = (event) => {
  event.preventDefault();
  search();
};
translate();
search();
