// The lists, their groups and the selection.
import { WRITABLE } from './endpoint.js';
import { actOn } from './many.js';
import { open } from './operation.js';
import { badge, button, byId, keepingFocus, make, summary, time, worded } from './view.js';

/** @import { Entry } from './endpoint.js' */

const ROWS_AT_A_TIME = 100;

/** By their records, and stories also by their ends. @type {Map<string, Entry>} */
const entries = new Map();
/** @type {Set<string>} */
const selected = new Set();
const rows = { person: ROWS_AT_A_TIME, background: ROWS_AT_A_TIME, running: ROWS_AT_A_TIME, stories: ROWS_AT_A_TIME };
let whole = false;
let drawing = 0;

/** @param {Entry} entry */
const nameOf = (entry) => entry.record + (entry.endedAt ?? '');

/** @param {Entry} entry @returns {keyof typeof rows} */
function listOf({ needsPerson, state }) {
  if (needsPerson === undefined) return 'stories';
  return needsPerson ? 'person' : state === 'running' ? 'running' : 'background';
}

/** Where and why it has failed. @param {Entry} entry */
function trouble({ failedStep, rootCause, cause, state }) {
  const why = rootCause ? make('code', {}, rootCause) : worded('i', cause ? `cause.${cause}` : state);
  return [failedStep ? make('bdi', {}, `${failedStep}: `) : '', why];
}

/** @param {Entry} entry */
function drawRow(entry) {
  const opener = make(
    'button',
    { type: 'button', id: `row-${nameOf(entry)}`, onclick: () => open(entry, changed) },
    entry.startedAt ? time(entry.startedAt) : worded('i', 'unknown'),
    badge(entry.state),
    ...summary(entry),
    entry.failedStep || entry.rootCause || entry.cause
      ? make('small', { className: 'trouble' }, ...trouble(entry))
      : '',
  );
  const onchange = () => {
    if (!selected.delete(entry.record)) selected.add(entry.record);
    draw();
  };
  const tick = make('input', {
    type: 'checkbox',
    id: `tick-${entry.record}`,
    checked: selected.has(entry.record),
    onchange,
  });
  tick.setAttribute('aria-labelledby', opener.id);
  return make('li', {}, WRITABLE && entry.actions ? tick : '', opener);
}

/** @param {keyof typeof rows} name @param {Entry[]} all */
function drawList(name, all) {
  const more = () => {
    const next = all[rows[name]];
    rows[name] += ROWS_AT_A_TIME;
    draw();
    byId(`row-${nameOf(next)}`).focus();
  };
  // An empty list is news only once the whole store has been seen.
  const shown = all.length > 0 || (whole && (name === 'person' || name === 'background'));
  byId(name).hidden = !shown;
  byId(name).replaceChildren(
    shown ? worded('h2', `list.${name}`, {}, all.length) : '',
    make('ol', {}, ...all.slice(0, rows[name]).map(drawRow)),
    all.length > rows[name] ? button('more', more, 'more') : '',
  );
}

/** Those that have one cause, the largest first. @param {Entry[]} unsettled */
function drawGroups(unsettled) {
  /** @type {Map<string, Entry[]>} */
  const byCause = new Map();
  for (const entry of unsettled) {
    const cause = JSON.stringify([entry.type, entry.failedStep, entry.rootCause ?? entry.cause ?? entry.state]);
    const group = byCause.get(cause) ?? [];
    group.push(entry);
    byCause.set(cause, group);
  }
  const groups = [...byCause.values()]
    .filter((group) => group.length > 1)
    .sort((one, other) => other.length - one.length);
  const lines = groups.slice(0, ROWS_AT_A_TIME).map((group, i) => {
    const count = worded('b', 'group', {}, group.length, group.filter((entry) => entry.needsPerson).length);
    const cause = make('span', {}, make('b', {}, group[0].type ?? ''), ' ', ...trouble(group[0]));
    // A group is acted on only once it is whole.
    const properties = { type: 'button', id: `group-${i}`, disabled: !WRITABLE || !whole };
    return make('li', {}, make('button', { ...properties, onclick: () => actOn(group, changed) }, count, cause));
  });
  byId('groups').hidden = lines.length === 0;
  byId('groups').replaceChildren(lines.length ? worded('h2', 'groups') : '', make('ol', {}, ...lines));
}

function draw() {
  /** @param {Entry} entry */
  const started = (entry) => Date.parse(entry.startedAt ?? '') || 0;
  const all = [...entries.values()].sort((one, other) => started(one) - started(other));
  const chosen = all.filter((entry) => selected.has(nameOf(entry)));
  const act = { type: 'button', className: 'main', onclick: () => actOn(chosen, changed) };
  keepingFocus(() => {
    drawGroups(all.filter((entry) => ['person', 'background'].includes(listOf(entry))));
    byId('selection').replaceChildren(chosen.length ? worded('button', 'selection', act, chosen.length) : '');
    for (const name of /** @type {(keyof typeof rows)[]} */ (Object.keys(rows))) {
      drawList(
        name,
        all.filter((entry) => listOf(entry) === name),
      );
    }
  });
}

/** Many may change within a second, so they are drawn together. @param {Entry} before @param {Entry} now */
export function changed(before, now) {
  if (now.needsPerson === undefined) entries.delete(before.record);
  else if (entries.has(before.record)) entries.set(before.record, now);
  if (drawing) return;
  drawing = setTimeout(() => {
    drawing = 0;
    draw();
  }, 100);
}

/** @param {Entry[]} more @param {boolean} last whether the whole store has now been seen */
export function add(more, last) {
  // A step that is listed by itself is shown within its operation.
  for (const entry of more.filter((each) => !(each.step && each.steps))) entries.set(nameOf(entry), entry);
  whole = last;
  draw();
}

export function clear() {
  entries.clear();
  selected.clear();
  add([], false);
}

export const unsettledCount = () => [...entries.values()].filter((entry) => entry.needsPerson !== undefined).length;
