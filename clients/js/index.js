const HEADER = 'Idempotency-Key';
const RETRIED_STATUSES = [429, 502, 503, 504];
/** The refusals that promise that no work started. */
const NOT_STARTED = ['store_unavailable', 'too_many_tokens', 'upstream_unavailable'];
const NOT_CONNECTED = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN'];
/** A timer that is set for longer than this fires at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

/** The request may or may not have taken effect. Only a repeat with the same key is safe. */
export class OutcomeUnknownError extends Error {
  /**
   * @param {string} key
   * @param {{ response?: Response, cause?: unknown }} [details]
   */
  constructor(key, { response, cause } = {}) {
    super('The request may or may not have taken effect. Repeat it only with the same key.', { cause });
    this.name = 'OutcomeUnknownError';
    /** @readonly */
    this.key = key;
    /** @readonly */
    this.response = response;
    // Loggers print an error's enumerable members, and whoever has an anonymous key can fetch its answer.
    Object.defineProperties(this, { key: { enumerable: false }, response: { enumerable: false } });
  }
}

/**
 * Like `fetch`, but gives a POST or PATCH a key, and repeats the same key and bytes until there is an answer.
 *
 * @param {string | URL} url
 * @param {RequestInit} [init]
 * @param {SendOptions} [options]
 * @returns {Promise<Response>} an answer whose body has arrived whole and is still unread
 * @throws {OutcomeUnknownError} if the server says so, or time ran out or `init.signal` aborted after a try may have arrived
 */
export async function send(url, init = {}, options = {}) {
  return (await exchange(url, init, options, { doubt: false })).response;
}

/**
 * @typedef {object} KeyStatus
 * @property {'running' | 'unfinished' | 'undoing' | 'in_doubt' | 'done' | 'undone' | 'cancelled'} state
 * @property {number} [status] That of the stored response, if there is one.
 * @property {string} [location] Its `Location`, if it has one.
 */

/**
 * Asks what became of a key.
 *
 * @param {string | URL} url the server's status path, a slash, and the business type
 * @param {string} key
 * @param {RequestInit} [init] must name the same caller as the request did
 * @param {Omit<SendOptions, 'key'>} [options]
 * @returns {Promise<KeyStatus | null>} null if it has no record, which promises nothing: its request may be on its way
 * @throws {OutcomeUnknownError} if no state came back
 */
export async function ask(url, key, init = {}, options = {}) {
  const { response, code } = await exchange(url, { ...init, method: 'GET' }, { ...options, key }, { doubt: true });
  return code === 'key_unknown' ? null : keyStatus(response, key);
}

/**
 * Cancels a key, if it can. Only the state `cancelled` makes a new key safe. `undoing` is worth asking about again.
 *
 * @param {string | URL} url as for `ask`
 * @param {string} key
 * @param {RequestInit} [init] must name the same caller as the request did
 * @param {Omit<SendOptions, 'key'>} [options]
 * @returns {Promise<KeyStatus>}
 * @throws {OutcomeUnknownError} if no state came back
 */
export async function cancel(url, key, init = {}, options = {}) {
  const { response } = await exchange(url, { ...init, method: 'DELETE' }, { ...options, key }, { doubt: true });
  return keyStatus(response, key);
}

/**
 * @param {Response} response
 * @param {string} key
 * @returns {Promise<KeyStatus>}
 */
async function keyStatus(response, key) {
  const body = await response
    .clone()
    .json()
    .catch(() => null);
  if (typeof body?.state !== 'string') throw new OutcomeUnknownError(key, { response });
  return body;
}

/**
 * @typedef {object} SendOptions
 * @property {number} [deadline] Milliseconds for all tries and the pauses between them. The default is 30,000.
 * @property {number} [timeout] Milliseconds for one try, with its answer's body. The default is 10,000.
 * @property {string} [key] The key to send. The default is the one in `init.headers`, or else a new random one.
 * @property {(url: string | URL, init: RequestInit & { headers: Headers }) => Promise<Response>} [fetch]
 *   Called once for each try, in place of the global `fetch`. It must honour `init.signal`.
 */

/** @typedef {{ response: Response, code?: unknown, retryable?: unknown, state?: unknown }} Answer */

/**
 * The retry loop. It sets `state.doubt` once a try may have arrived without its answer coming back.
 *
 * @param {string | URL} url
 * @param {RequestInit} init
 * @param {SendOptions} options
 * @param {{ doubt: boolean }} state
 * @returns {Promise<Answer>}
 */
async function exchange(url, init, options, state) {
  const { deadline = 30_000, timeout = 10_000, fetch = globalThis.fetch } = options;
  if (![deadline, timeout].every((millis) => typeof millis === 'number' && millis > 0)) {
    throw new RangeError('deadline and timeout must be positive numbers of milliseconds.');
  }
  const end = performance.now() + deadline;
  const call = limit(deadline, init.signal);
  try {
    const request = await prepare(url, init, options.key, call.signal);
    const key = request.headers.get(HEADER);
    call.signal.throwIfAborted();

    /** @type {Answer | undefined} */
    let answer;
    let cause;
    for (let tries = 0; !call.signal.aborted; tries++) {
      const attempt = limit(timeout, call.signal);
      try {
        const headers = new Headers(request.headers);
        answer = await read(await fetch(url, { ...request, headers, signal: attempt.signal }));
        cause = undefined;
      } catch (error) {
        answer = undefined;
        cause = error;
        state.doubt ||= !neverConnected(error, init);
      } finally {
        attempt.release();
      }

      if (answer) {
        // A redirect usually follows work that was done, so an error at the end of one is no refusal of that work.
        state.doubt ||= answer.response.redirected;
        if (key && answer.code === 'outcome_unknown') {
          state.doubt = true;
          break;
        }
        if (!asksForRetry(answer)) return answer;
        state.doubt ||= !notStarted(answer);
      }
      const backOff = Math.min(200 * 2 ** tries, 5000) * (0.5 + Math.random() / 2);
      const pause = Math.max(backOff, retryAfter(answer?.response));
      if (performance.now() + pause >= end) break;
      await sleep(pause, call.signal);
    }

    if (init.signal?.aborted) cause = init.signal.reason;
    if (key && state.doubt) throw new OutcomeUnknownError(key, { response: answer?.response, cause });
    if (answer && !init.signal?.aborted) return answer;
    throw cause;
  } finally {
    call.release();
  }
}

/**
 * Settles the key and the bytes that all tries share, and leaves the caller's objects as they were.
 *
 * @param {string | URL} url
 * @param {RequestInit} init
 * @param {string | undefined} key
 * @param {AbortSignal} signal
 */
async function prepare(url, init, key, signal) {
  if (typeof url !== 'string' && !(url instanceof URL)) throw new TypeError('url must be a string or a URL.');
  if (init.mode === 'no-cors') throw new TypeError('A no-cors request cannot carry a key.');

  const method = (init.method ?? 'GET').toUpperCase();
  const headers = new Headers(init.headers);
  if (key !== undefined) {
    if (typeof key !== 'string' || !/^[ -~]{1,255}$/.test(key)) {
      throw new TypeError('A key has 1 to 255 printable ASCII characters.');
    }
    if ((headers.get(HEADER) ?? key) !== key) throw new TypeError('The options and the headers name different keys.');
    headers.set(HEADER, key);
  } else if (!headers.has(HEADER) && (method === 'POST' || method === 'PATCH')) {
    headers.set(HEADER, newKey());
  }
  if (headers.get(HEADER) === '') throw new TypeError('The key is blank.');

  let body;
  if (init.body != null) {
    // Encoded once, because FormData gets a new boundary each time and a stream can be read only once.
    const encoded = new Response(init.body);
    const type = encoded.headers.get('Content-Type');
    if (type && !headers.has('Content-Type')) headers.set('Content-Type', type);
    body = await new Response(encoded.body?.pipeThrough(new TransformStream(), { signal })).blob();
  }

  const request = { ...init, method, headers, body, signal: null };
  // fetch rejects a malformed request just as it does a lost one. This throws for it before it can be taken for lost.
  new Request(url, request);
  return request;
}

/**
 * A random key. It is a UUID of version 7, from which a server can tell that it is older than its retention.
 *
 * @returns {string}
 */
export function newKey() {
  // `crypto.randomUUID` makes version 4, and is missing from pages served over plain HTTP.
  const bytes = crypto.getRandomValues(new Uint8Array(10));
  bytes[0] = 0x70 | (bytes[0] & 0x0f);
  bytes[2] = 0x80 | (bytes[2] & 0x3f);
  const random = Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
  return (Date.now().toString(16).padStart(12, '0') + random).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

/**
 * Waits for the whole body, so that an answer that breaks off fails its try and not the caller's read.
 *
 * @param {Response} original
 * @returns {Promise<Answer>}
 */
async function read(original) {
  // The clone is the one to keep: some Node versions cancel the original's body when its clone is collected.
  const response = original.clone();
  const bytes = await original.arrayBuffer();
  if (response.status < 400) return { response };
  try {
    const { code, retryable, state } = JSON.parse(new TextDecoder().decode(bytes));
    return { response, code, retryable, state };
  } catch {
    return { response };
  }
}

/** A replay would be the same however often it was asked for. @param {Answer} answer */
function asksForRetry({ response, code, retryable }) {
  if (response.headers.has('Idempotent-Replayed')) return false;
  return retryable === true || (typeof code !== 'string' && RETRIED_STATUSES.includes(response.status));
}

/** @param {Answer} answer */
function notStarted({ response, code }) {
  return response.status === 429 || NOT_STARTED.includes(String(code));
}

/**
 * Only Node says why a request failed. Where redirects are followed, the connection that failed may be the one after
 * the work was done, so it proves nothing.
 *
 * @param {any} error
 * @param {RequestInit} init
 */
function neverConnected(error, { redirect = 'follow' }) {
  return redirect !== 'follow' && NOT_CONNECTED.includes(error?.cause?.code);
}

/**
 * The milliseconds that `Retry-After` asks for, whether in seconds or as a date.
 *
 * @param {Response | undefined} response
 */
function retryAfter(response) {
  const value = response?.headers.get('Retry-After') ?? '';
  return /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now() || 0;
}

/**
 * A signal that aborts after a time or with its parent, until it is released. `AbortSignal.timeout` cannot be called
 * off, and would destroy the body of an answer that the caller has yet to read.
 *
 * @param {number} millis
 * @param {AbortSignal | null | undefined} parent
 */
function limit(millis, parent) {
  const controller = new AbortController();
  const follow = () => controller.abort(parent?.reason);
  const expire = () => controller.abort(new DOMException('No answer came in time.', 'TimeoutError'));
  const timer = setTimeout(expire, Math.min(millis, LONGEST_TIMER));
  if (parent?.aborted) follow();
  parent?.addEventListener('abort', follow);
  return {
    signal: controller.signal,
    release() {
      clearTimeout(timer);
      parent?.removeEventListener('abort', follow);
    },
  };
}

/**
 * @param {number} millis
 * @param {AbortSignal} parent ends the sleep early
 */
async function sleep(millis, parent) {
  const { signal, release } = limit(millis, parent);
  if (!signal.aborted) await new Promise((resolve) => signal.addEventListener('abort', resolve));
  release();
}

/**
 * @typedef {object} FormOptions
 * @property {(response: Response) => unknown} onResponse Gets each answer, whatever its status.
 * @property {(error: unknown) => unknown} onError Gets an `OutcomeUnknownError`, or whatever kept the form from being sent.
 * @property {(data: FormData) => RequestInit | Promise<RequestInit>} [request]
 *   Gives the body, headers and so on. The default is a POST that is encoded as the form's `enctype` says.
 * @property {string} [name] Tells this form's key from the others in the tab. The default is its action's path and its id.
 */

/**
 * @typedef {{
 *   readonly key: string | null,
 *   reset(): void,
 *   stop(): void,
 * }} FormGuard
 */

/**
 * Submits a form through `send`, and keeps its key across clicks and reloads until a definite answer.
 *
 * The guard's `key` is that of the submission that has no definite answer yet, or null. `reset()` gives that key up, so
 * that the next submission is a new operation. `stop()` takes the guard off the form and keeps the key.
 *
 * @param {HTMLFormElement} form
 * @param {FormOptions & Omit<SendOptions, 'key'>} options
 * @returns {FormGuard}
 */
export function guardForm(form, { onResponse, onError, request, name, ...options }) {
  if (typeof onResponse !== 'function' || typeof onError !== 'function') {
    throw new TypeError('guardForm needs onResponse and onError.');
  }
  /** @param {string} attribute @param {HTMLElement | null} [submitter] */
  const setting = (attribute, submitter) =>
    // Attributes and not properties, because a field named "action" or "id" hides the property.
    submitter?.getAttribute(`form${attribute}`) ?? form.getAttribute(attribute);
  /** @param {HTMLElement | null} [submitter] */
  const action = (submitter) => new URL(setting('action', submitter) || document.URL, document.baseURI);
  const prefix = `onceguard:${name ?? `${action().pathname}#${setting('id') ?? ''}`}`;
  /** @type {Map<string, ReturnType<typeof keptKey>>} */
  const keys = new Map([[prefix, keptKey(prefix)]]);
  let busy = false;

  /**
   * A button that posts to another path has a key of its own, since its answer says nothing about the form's.
   *
   * @param {HTMLElement | null} submitter
   */
  function keptFor(submitter) {
    const { pathname } = action(submitter);
    const slot = pathname === action().pathname ? prefix : `${prefix} ${pathname}`;
    const kept = keys.get(slot) ?? keptKey(slot);
    keys.set(slot, kept);
    return kept;
  }

  /** The form's own comes first. Its buttons are looked for, because a key of theirs may be from before a reload. */
  function allKept() {
    for (const button of /** @type {ParentNode} */ (form.getRootNode()).querySelectorAll('[formaction]')) {
      if ('form' in button && button.form === form) keptFor(/** @type {HTMLButtonElement} */ (button));
    }
    return [...keys.values()];
  }

  /** @param {HTMLElement | null} submitter */
  async function submit(submitter) {
    const data = new FormData(form, submitter);
    const init = request ? await request(data) : { body: encode(data, setting('enctype', submitter)) };

    // An edited form goes with the kept key too. The server can tell whether it differs from one that ran, so the
    // browser stores nothing about the contents, not even a hash, from which a card number could be guessed.
    const kept = keptFor(submitter);
    const earlier = kept.get();
    const key = earlier ?? newKey();
    const state = { doubt: earlier !== null };
    kept.set(key);
    let answer;
    try {
      answer = await exchange(action(submitter), { method: 'POST', ...init }, { ...options, key }, state);
    } catch (error) {
      if (!state.doubt) kept.drop(key);
      throw error;
    }
    if (answer.code === 'key_reused') throw new OutcomeUnknownError(key, { response: answer.response });
    if (isDefinite(answer, state.doubt)) kept.drop(key);
    return answer.response;
  }

  /** @param {SubmitEvent} event */
  function onSubmit(event) {
    const method = setting('method', event.submitter) ?? 'post';
    if (event.defaultPrevented || method.toLowerCase() !== 'post') return;
    event.preventDefault();
    if (busy) return;
    busy = true;
    form.setAttribute('aria-busy', 'true');
    submit(event.submitter)
      .finally(() => {
        busy = false;
        form.removeAttribute('aria-busy');
      })
      .then(onResponse, onError);
  }

  /**
   * A quick server answers between the two clicks of a double click, and the second would then be a new operation.
   *
   * @param {MouseEvent} event
   */
  function onClick(event) {
    const button = /** @type {HTMLButtonElement | null} */ (
      /** @type {Element} */ (event.target).closest('button, input')
    );
    if (event.detail > 1 && button?.form === form && ['submit', 'image'].includes(button.type)) event.preventDefault();
  }

  /**
   * So would each repeat of an Enter key that is held down.
   *
   * @param {KeyboardEvent} event
   */
  function onKeyDown(event) {
    const field = /** @type {HTMLInputElement} */ (event.target);
    if (event.repeat && event.key === 'Enter' && field.form === form && field.type !== 'textarea')
      event.preventDefault();
  }

  const listeners = new AbortController();
  const { signal } = listeners;
  form.addEventListener('submit', onSubmit, { signal });
  for (const root of [form, form.ownerDocument]) {
    // The document hears the controls that name the form from outside it, but not those in a shadow tree.
    root.addEventListener('click', /** @type {EventListener} */ (onClick), { signal });
    root.addEventListener('keydown', /** @type {EventListener} */ (onKeyDown), { signal });
  }
  return {
    get key() {
      return (
        allKept()
          .map((kept) => kept.get())
          .find(Boolean) ?? null
      );
    },
    reset() {
      for (const kept of allKept()) kept.drop(kept.get());
    },
    stop: () => listeners.abort(),
  };
}

/**
 * Whether an answer settles every try that was made with its key.
 *
 * @param {Answer} answer
 * @param {boolean} doubt whether an earlier try may have arrived
 */
function isDefinite(answer, doubt) {
  const { status, headers } = answer.response;
  if (status < 400 || headers.has('Idempotent-Replayed')) return true;
  if (answer.code === 'duplicate' && answer.state === 'cancelled') return true;
  // Validation and login come before a replay, so a 400 or a 401 says nothing about an earlier try.
  if (doubt || answer.code === 'duplicate') return false;
  // A server that failed may have done part of the work, and only the same key goes on from there.
  return status < 500 || notStarted(answer);
}

/**
 * A key in `sessionStorage`. It is read afresh each time, since a page that comes back from the back-forward cache
 * would remember a key that was spent meanwhile. It is there only while a submission is open, so a tab that is
 * duplicated at any other time copies none.
 *
 * @param {string} name
 */
function keptKey(name) {
  /** @type {string | null} Stands in where the storage is blocked or full. */
  let unstored = null;
  const get = () => {
    try {
      return unstored ?? sessionStorage.getItem(name);
    } catch {
      return null;
    }
  };
  return {
    get,
    /** @param {string} key */
    set(key) {
      try {
        sessionStorage.setItem(name, key);
      } catch {
        unstored = key;
      }
    },
    /** @param {string | null} key is dropped only if it is still the kept one, and not a later submission's */
    drop(key) {
      if (key === null || key !== get()) return;
      if (unstored) unstored = null;
      else sessionStorage.removeItem(name);
    },
  };
}

/**
 * Encodes the fields as the browser would have.
 *
 * @param {FormData} data
 * @param {string | null} enctype
 */
function encode(data, enctype) {
  if (enctype?.toLowerCase() === 'multipart/form-data') return data;
  const fields = new URLSearchParams();
  for (const [name, value] of data) {
    fields.append(name, typeof value === 'string' ? value.replace(/\r\n?|\n/g, '\r\n') : value.name);
  }
  return fields;
}
