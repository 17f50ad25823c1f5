// The calls to the endpoint that served this page.
const { base, writable, csrfHeader, csrfToken } = document.body.dataset;

export const WRITABLE = writable === 'true';

/** @typedef {'done' | 'rerun' | 'finish' | 'go_on' | 'undo' | 'close' | 'close_unsettled' | 'erase'} Action */
/**
 * An operation, or one of its steps.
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
/** @typedef {{ inDoubt: Entry[], unfinished?: Entry[], next?: string, scanned?: number, partial?: string }} Page */

/** The endpoint said no, or gave no answer. The status is then 0. */
export class Failure extends Error {
  /** @param {number} status @param {string} detail */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** @param {string} path @param {RequestInit} init */
async function call(path, init) {
  const headers = new Headers({ Accept: 'application/json' });
  if (init.body) headers.set('Content-Type', 'application/json');
  if (init.body && csrfHeader && csrfToken) headers.set(csrfHeader, csrfToken);
  // A redirect leads to a login, whose page must not pass for an answer.
  const response = await fetch(base + path, { ...init, headers, cache: 'no-store', redirect: 'manual' }).catch(() => {
    throw new Failure(0, '');
  });
  const body = await response.json().catch(() => null);
  if (response.ok && body) return body;
  throw new Failure(response.type === 'opaqueredirect' ? 401 : response.status, body?.error ?? '');
}

/**
 * @param {Record<string, string>} query
 * @param {AbortSignal} signal
 * @returns {Promise<Page>}
 */
export const list = (query, signal) =>
  call(`?${new URLSearchParams({ ...query, limit: '1000', millis: '300' })}`, { signal });

/**
 * @param {Partial<Entry>} name its type, key and caller, which a record that is done no longer shows
 * @returns {Promise<Entry | null>}
 */
export async function find({ type = '', key = '', caller = '', step }) {
  try {
    const found = await call(`?${new URLSearchParams({ type, key, caller, ...(step ? { step } : {}) })}`, {});
    return { type, key, caller, ...found };
  } catch (failure) {
    if (failure instanceof Failure && failure.status === 404) return null;
    throw failure;
  }
}

/**
 * @param {Entry} entry
 * @param {Action} resolution
 * @param {{ result?: string, status?: string }} given as it was typed, so that no number loses a digit
 */
export function post({ id, type, key, caller }, resolution, given) {
  const [path, rest] = resolution === 'erase' ? ['', { type, key, caller }] : [`/${id}`, given];
  return call(path, { method: 'POST', body: JSON.stringify({ resolution, ...rest }) });
}
