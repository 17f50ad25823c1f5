// The filter, which the address holds too, and the scan.
import { list, look } from './endpoint.js';
import { add, changed, clear, unsettledCount } from './lists.js';
import { open } from './operation.js';
import { byId, explain, time, translate, worded } from './view.js';

const STATES =
  `unfinished undoing stuck in_doubt lapsed needs_result undo_in_doubt late diverged kept_failure unreadable running
  done undone cancelled freed`.split(/\s+/);
const OF_STORIES = ['done', 'undone', 'cancelled', 'freed'];
const TIMES = ['from', 'to'];

const form = /** @type {HTMLFormElement} */ (byId('filter'));
let scan = new AbortController();

/** @param {Record<string, string>} query @param {AbortSignal} signal */
async function scanAll({ caller = '', ended, ...filter }, signal) {
  const kinds = ended || caller || OF_STORIES.includes(filter.state) ? ['false', 'true'] : ['false'];
  let scanned = 0;
  for (const kind of kinds) {
    for (let cursor = ''; ; ) {
      byId('status').replaceChildren(worded('span', 'scanning', {}, scanned, unsettledCount()));
      const page = await list({ ...filter, callerPart: caller, ended: kind, cursor }, signal);
      signal.throwIfAborted();
      const found = [page.inDoubt, page.unfinished, page.running, page.ended].flatMap((part) => part ?? []);
      add(found, !page.next && kind === kinds.at(-1));
      if (page.partial) byId('problem').replaceChildren(worded('b', 'partial'), ' ', page.partial);
      scanned += page.scanned ?? 0;
      if (!page.next) break;
      cursor = page.next;
    }
  }
  byId('status').replaceChildren(worded('span', 'scanned', {}, unsettledCount()), ' ', time(new Date().toISOString()));
}

/** @param {Record<string, string>} query */
async function lookUp({ type, key, caller }) {
  const found = type ? await look({ type, key, caller }) : null;
  if (found && found.state !== 'gone') open(found, changed);
  else byId('problem').replaceChildren(worded('b', type ? 'code.no_record' : 'keyNeedsType'));
}

/** What the form asks for, without what was left empty. @returns {Record<string, string>} */
function asked() {
  const given = [...new FormData(form)].map(([name, value]) => [name, String(value).trim()]).filter(([, text]) => text);
  return Object.fromEntries(
    given.map(([name, text]) => [name, TIMES.includes(name) ? new Date(text).toISOString() : text]),
  );
}

/** A reload keeps the filter and the language. A key may be a token, and stays out of the browser's history. */
function keepInAddress() {
  const { key: _, ...filter } = asked();
  history.replaceState(null, '', `?${new URLSearchParams({ ...filter, lang: document.documentElement.lang })}`);
}

/** Takes a value as the endpoint does. Returns false if it makes no sense. @param {string} name @param {string} value */
function fill(name, value) {
  const field = form.elements.namedItem(name === 'callerPart' ? 'caller' : name);
  const text = value.trim();
  if (field instanceof HTMLSelectElement) {
    field.value = text.toLowerCase().replace(/[ -]/g, '_');
  } else if (!(field instanceof HTMLInputElement) || !text) {
    return true;
  } else if (field.type === 'checkbox') {
    field.checked = text.toLowerCase() === 'true';
  } else if (TIMES.includes(name)) {
    const at = new Date(text.replace(/^(\S{10}) /, '$1T').replace(' ', '+'));
    const local = new Date(at.getTime() - at.getTimezoneOffset() * 60_000);
    field.value = Number.isNaN(at.getTime()) ? '' : local.toISOString().slice(0, 19);
  } else {
    field.value = text;
  }
  return !text || field.value !== '';
}

async function search() {
  const query = asked();
  byId('problem').replaceChildren();
  keepInAddress();
  if (query.key) return lookUp(query).catch((failure) => byId('problem').replaceChildren(...explain(failure)));
  scan.abort();
  const own = new AbortController();
  scan = own;
  clear();
  byId('scan').hidden = false;
  try {
    await scanAll(query, own.signal);
  } catch (failure) {
    if (scan !== own) return;
    byId('status').replaceChildren(worded('span', 'incomplete', {}, unsettledCount()));
    if (!own.signal.aborted) byId('problem').replaceChildren(...explain(failure));
  }
  byId('scan').hidden = true;
}

byId('states').append(
  worded('option', 'any', { value: '' }),
  ...STATES.map((value) => worded('option', value, { value })),
);
const [slip] = [...new URLSearchParams(location.search)].filter(([name, value]) => !fill(name, value));
byId('language').onclick = () => {
  translate(true);
  keepInAddress();
};
byId('stop').onclick = () => scan.abort();
form.onsubmit = (event) => {
  event.preventDefault();
  search();
};
translate();
if (slip) byId('problem').replaceChildren(worded('b', 'badAddress', {}, slip[0]));
else search();
