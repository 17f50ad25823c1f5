// The calls to the endpoint that served this page.
const { base, writable, csrfHeader, csrfToken } = document.body.dataset;

export const WRITABLE = writable === 'true';

/** @typedef {'done' | 'rerun' | 'finish' | 'go_on' | 'undo' | 'undone' | 'close' | 'close_unsettled' | 'erase'} Action */
/**
 * An operation, one of its steps, or its story.
 * @typedef {object} Entry
 * @property {string} record
 * @property {string} state
 * @property {string} [id]
 * @property {string} [type]
 * @property {string} [key]
 * @property {string} [caller]
 * @property {string} [step]
 * @property {string} [startedAt]
 * @property {string} [nextTryAt]
 * @property {string} [finishBy]
 * @property {string} [endedAt]
 * @property {string} [expiresAt]
 * @property {number} [attempt]
 * @property {string} [cause]
 * @property {string} [failure]
 * @property {string} [failedStep]
 * @property {string} [rootCause]
 * @property {string} [because] why it needs a person
 * @property {Action[]} [undoesAfter] the actions after which its next try undoes it
 * @property {Happening[]} [history]
 * @property {Entry[]} [stories] those of its key, oldest first
 * @property {string} [method] of the request that a gateway has sent
 * @property {string} [path]
 * @property {string} [backend]
 * @property {string} [derivedKey]
 * @property {string} [undoKey]
 * @property {boolean} [hasResult]
 * @property {boolean} [needsPerson] missing once it is settled
 * @property {Action[]} [actions]
 * @property {Entry[]} [steps]
 */
/** @typedef {{ at: string, event: string, what: string, times: number, step?: string, by?: string }} Happening */
/** @typedef {Partial<Record<'inDoubt' | 'unfinished' | 'running' | 'ended', Entry[]>>} Lists */
/** @typedef {Lists & { next?: string, scanned?: number, partial?: string }} Page */
/** @typedef {{ error?: string, code?: string, history?: Happening[] }} Reason */

/** The endpoint said no, or gave no answer. The status is then 0. */
export class Failure extends Error {
  /** @param {number} status @param {Reason} reason */
  constructor(status, reason) {
    super(reason.error ?? '');
    this.status = status;
    this.code = reason.code;
    this.history = reason.history ?? [];
  }

  /** Whether an action that met it may have been carried out all the same. */
  get leavesDoubt() {
    return (this.status < 400 || this.status >= 500) && this.code !== 'store_unavailable';
  }
}

/** @param {string} path @param {RequestInit} init */
async function call(path, init) {
  const headers = new Headers({ Accept: 'application/json' });
  if (init.body) headers.set('Content-Type', 'application/json');
  if (init.body && csrfHeader && csrfToken) headers.set(csrfHeader, csrfToken);
  // A redirect leads to a login, whose page must not pass for an answer.
  const response = await fetch(base + path, { ...init, headers, cache: 'no-store', redirect: 'manual' }).catch(() => {
    throw new Failure(0, {});
  });
  const body = await response.json().catch(() => null);
  if (response.ok && body) return body;
  throw new Failure(response.type === 'opaqueredirect' ? 401 : response.status, body ?? {});
}

/**
 * @param {Record<string, string>} query
 * @param {AbortSignal} signal
 * @returns {Promise<Page>}
 */
export const list = (query, signal) =>
  call(`?${new URLSearchParams({ ...query, limit: '1000', millis: '300' })}`, { signal });

/** @param {Record<string, string>} query */
const get = (query) => call(`?${new URLSearchParams(query)}`, {});

/** @param {unknown} failure */
function nothingIfAbsent(failure) {
  if (failure instanceof Failure && failure.code === 'no_record') return null;
  throw failure;
}

/**
 * Where it stands now, with the stories of its key. With no record, it is in the state of its last story, or gone.
 * @param {Partial<Entry>} known its type, key and caller, which a record that is done no longer shows
 * @returns {Promise<Entry>}
 */
export async function look({ record = '', type = '', key, caller = '', step, state, endedAt }) {
  /** @type {Record<string, string>} */
  const name = key ? { type, key, caller } : { record };
  // A late result is no operation's own record, so its key would lead to another.
  /** @type {Record<string, string>} */
  const own = state === 'late' && !endedAt ? { record } : { ...name, ...(step ? { step } : {}) };
  const found = await get(own).catch(nothingIfAbsent);
  const { ended } = await get({ ...name, ended: 'true' });
  return { record, type, key, caller, state: ended.at(-1)?.state ?? 'gone', ...found, stories: ended };
}

/**
 * @param {Entry} entry
 * @param {Action} resolution
 * @param {{ result?: string, status?: string }} given as it was typed, so that no number loses a digit
 */
export function post({ id, type, key, caller, state }, resolution, given) {
  const [path, rest] = resolution === 'erase' ? ['', { type, key, caller, state }] : [`/${id}`, given];
  return call(path, { method: 'POST', body: JSON.stringify({ resolution, ...rest }) });
}

/**
 * @param {Entry[]} entries
 * @param {Action} resolution
 * @returns {Promise<(Failure | null)[]>} for each, why it was not carried out
 */
export async function postAll(entries, resolution) {
  const ids = entries.map((entry) => entry.id).join();
  /** @type {{ outcomes: (Reason & { status: number })[] }} */
  const { outcomes } = await call('', { method: 'POST', body: JSON.stringify({ resolution, ids }) });
  return outcomes.map((outcome) => (outcome.status === 200 ? null : new Failure(outcome.status, outcome)));
}
