const HEADER = 'Idempotency-Key';
const DEADLINE = 30_000;
const TIMEOUT = 10_000;
const RETRIED_STATUSES = [429, 502, 503, 504];
/** The refusals that promise that no work started. */
const NOT_STARTED = ['store_unavailable', 'too_many_tokens', 'upstream_unavailable'];
const NOT_CONNECTED = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN'];
/** A timer that is set for longer than this fires at once. */
const LONGEST_TIMER = 2 ** 31 - 1;
/**
 * A browser sends a request again when a kept-alive connection closes, and shows only the second answer. So there any
 * try may hide an earlier one. Only Node is trusted not to do so, and Node 20 has no `navigator`.
 */
const HIDES_TRIES = typeof navigator !== 'undefined' && !navigator.userAgent?.startsWith('Node.js');

/** The request may or may not have taken effect. Only a repeat with the same key is safe. */
export class OutcomeUnknownError extends Error {
  /**
   * @param {string} key
   * @param {{ response?: Response, cause?: unknown, refused?: boolean }} [details]
   */
  constructor(key, { response, cause, refused = false } = {}) {
    super('The request may or may not have taken effect. Repeat it only with the same key.', { cause });
    this.name = 'OutcomeUnknownError';
    /** @readonly */
    this.key = key;
    /** @readonly */
    this.response = response;
    /**
     * Whether every try that was seen was turned away, so that only one that the browser hid can have run.
     *
     * @readonly
     */
    this.refused = refused;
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
 * @returns {Promise<Response>} an answer that holds for every try, or that is pending. Its body is whole and unread
 * @throws {OutcomeUnknownError} if a try may have taken effect, and no answer says whether it did
 */
export async function send(url, init = {}, options = {}) {
  const { key, known, answer, cause } = await exchange(url, init, options);
  const refused = known === 'refused';
  if (key && answer && isPending(answer)) {
    pendingKeys.set(answer.response, key);
    return answer.response;
  }
  if (key && !isTaken(answer) && (known === 'open' || (refused && HIDES_TRIES))) {
    throw new OutcomeUnknownError(key, { response: answer?.response, cause, refused });
  }
  if (!answer || cause !== undefined) throw cause;
  return answer.response;
}

/** @type {WeakMap<Response, string>} */
const pendingKeys = new WeakMap();

/**
 * Says whether an answer is that of work which waits for someone else, as for 3-D Secure.
 *
 * @param {Response} response as `send` or `guardForm` gave it
 * @returns {string | null} the key to go on with, or null for any other answer
 */
export function pendingKey(response) {
  return pendingKeys.get(response) ?? null;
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
  const ending = await exchange(url, { ...init, method: 'GET' }, { ...options, key });
  return ending.answer?.code === 'key_unknown' ? null : keyStatus(ending, key);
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
  return keyStatus(await exchange(url, { ...init, method: 'DELETE' }, { ...options, key }), key);
}

/**
 * @param {Ending} ending
 * @param {string} key
 * @returns {Promise<KeyStatus>}
 */
async function keyStatus({ answer, cause }, key) {
  const body = await answer?.response
    .clone()
    .json()
    .catch(() => null);
  if (typeof body?.state !== 'string') throw new OutcomeUnknownError(key, { response: answer?.response, cause });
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
 * What is known of the tries with one key. `settled`: there was none, or the last answer holds for them all. `refused`:
 * each one that was seen started no work. `open`: one may have taken effect.
 *
 * @typedef {'settled' | 'refused' | 'open'} Known
 */

/** @typedef {{ key: string | null, known: Known, answer?: Answer, cause?: unknown }} Ending */

/**
 * The retry loop. It throws only if it has sent nothing.
 *
 * @param {string | URL} url
 * @param {RequestInit} init
 * @param {SendOptions} options
 * @param {Known} known of the earlier tries with this key
 * @returns {Promise<Ending>}
 */
async function exchange(url, init, options, known = 'settled') {
  const { deadline = DEADLINE, timeout = TIMEOUT, fetch = globalThis.fetch } = options;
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
      } finally {
        attempt.release();
      }

      const shown = answer ? shownBy(answer) : neverConnected(cause, init) ? 'refused' : 'open';
      // A refusal speaks for its own try only: login and validation come before a replay. So does work that breaks.
      if (known !== 'open' || !(shown === 'refused' || hasBroken(answer))) known = shown;
      if (answer && !asksForRetry(answer)) return { key, known, answer };

      const backOff = Math.min(200 * 2 ** tries, 5000) * (0.5 + Math.random() / 2);
      const pause = Math.max(backOff, retryAfter(answer?.response));
      if (performance.now() + pause >= end) break;
      await sleep(pause, call.signal);
    }
    return { key, known, answer, cause: init.signal?.aborted ? init.signal.reason : cause };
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
  const { headers, body } = await buffered(init, signal);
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

  const request = { ...init, method, headers, body, signal: null };
  // fetch rejects a malformed request just as it does a lost one. This throws for it before it can be taken for lost.
  new Request(url, request);
  return request;
}

/**
 * Encodes a body once, because FormData gets a new boundary each time and a stream can be read only once.
 *
 * @param {RequestInit} init
 * @param {AbortSignal} [signal]
 */
async function buffered(init, signal) {
  const headers = new Headers(init.headers);
  if (init.body == null) return { headers };
  const encoded = new Response(init.body);
  const type = encoded.headers.get('Content-Type');
  if (type && !headers.has('Content-Type')) headers.set('Content-Type', type);
  return { headers, body: await new Response(encoded.body?.pipeThrough(new TransformStream(), { signal })).blob() };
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

/**
 * What the run itself says of its answer: `done`, `failed` or `unknown`. Null if the answer did not come from the run.
 *
 * @param {Response} response
 */
function markOf({ headers }) {
  return headers.has('Idempotent-Replayed') ? 'done' : headers.get('Idempotent-Outcome');
}

/**
 * @param {Answer} answer
 * @returns {Known} what this answer shows, taken alone
 */
function shownBy(answer) {
  const { response, code, retryable } = answer;
  if (code === 'outcome_unknown' || isPending(answer)) return 'open';
  const mark = markOf(response);
  if (mark) return mark === 'done' || mark === 'failed' ? 'settled' : 'open';
  // fetch hides the headers of a redirect, so the way to a receipt looks just like the way to a login page.
  if (response.redirected || response.type === 'opaqueredirect') return 'open';
  if (response.ok || isCancelled(answer)) return 'settled';
  if (response.status === 429 || NOT_STARTED.includes(String(code))) return 'refused';
  return response.status >= 500 || retryable === true || isTaken(answer) ? 'open' : 'refused';
}

/** @param {Answer} answer */
function isPending({ response }) {
  return response.headers.has('Idempotent-Pending');
}

/** Work that ends in a 5xx may not have come as far as an earlier try did. @param {Answer | undefined} answer */
function hasBroken(answer) {
  return answer !== undefined && markOf(answer.response) === 'failed' && answer.response.status >= 500;
}

/** These refusals speak of the key, and so hold for every try. @param {Answer | undefined} answer */
function isTaken(answer) {
  return answer?.code === 'duplicate' || answer?.code === 'key_reused';
}

/** @param {Answer | undefined} answer */
function isCancelled(answer) {
  return answer?.code === 'duplicate' && answer.state === 'cancelled';
}

/** A final answer would be the same however often it was asked for. @param {Answer} answer */
function asksForRetry(answer) {
  const { response, code, retryable } = answer;
  if (markOf(response) === 'done' || code === 'outcome_unknown' || isPending(answer)) return false;
  return retryable === true || (typeof code !== 'string' && RETRIED_STATUSES.includes(response.status));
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
 * @property {(response: Response) => unknown} onResponse
 *   Gets an answer that holds for every try, whatever its status. It also gets a refusal, with the guard's `refused` set.
 *   An answer that has a `pendingKey` is followed by another, once the form is sent again or `status` shows the end.
 * @property {(error: unknown) => unknown} onError Gets an `OutcomeUnknownError`, or whatever kept the form from being sent.
 * @property {string | URL} [status]
 *   The server's status path, a slash, and the business type of the form's action. The guard follows its key there.
 * @property {(end: KeyStatus & { ok: boolean }) => unknown} [onSettled]
 *   Needed with `status`. Gets an end whose answer cannot be had, such as that of a submission from before a reload.
 * @property {(data: FormData) => RequestInit | Promise<RequestInit>} [request]
 *   Gives the body, headers and so on. The default is a POST that is encoded as the form's `enctype` says.
 * @property {string} [name] Tells this form's key from the others in the tab. The default is its action's path and its id.
 */

/**
 * @typedef {{
 *   readonly key: string | null,
 *   readonly refused: boolean,
 *   reset(): void,
 *   stop(): void,
 * }} FormGuard
 */

/**
 * Submits a form through `send`, and keeps its key across clicks and reloads until a definite answer.
 *
 * The guard's `key` is that of the submission that has no definite answer yet, or null. `refused` says that every try
 * that was seen with it was turned away. `reset()` gives the key up, so that the next submission is a new operation.
 * `stop()` takes the guard off the form and keeps the key.
 *
 * @param {HTMLFormElement} form
 * @param {FormOptions & Omit<SendOptions, 'key'>} options
 * @returns {FormGuard}
 */
export function guardForm(form, { onResponse, onError, status, onSettled, request, name, ...options }) {
  if (typeof onResponse !== 'function' || typeof onError !== 'function') {
    throw new TypeError('guardForm needs onResponse and onError.');
  }
  if (status && typeof onSettled !== 'function') throw new TypeError('guardForm needs onSettled with status.');
  /** @param {string} attribute @param {HTMLElement | null} [submitter] */
  const setting = (attribute, submitter) =>
    // Attributes and not properties, because a field named "action" or "id" hides the property.
    submitter?.getAttribute(`form${attribute}`) ?? form.getAttribute(attribute);
  /** @param {HTMLElement | null} [submitter] */
  const action = (submitter) => new URL(setting('action', submitter) || document.URL, document.baseURI);
  const prefix = `onceguard:${name ?? `${action().pathname}#${setting('id') ?? ''}`}`;
  const own = keptKey(prefix);
  const keys = new Map([[prefix, own]]);
  const listeners = new AbortController();
  let following = new AbortController();
  /** @type {Submission | undefined} The last one that this page sent to the form's own action. */
  let latest;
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

  function held() {
    return allKept().flatMap((kept) => kept.get() ?? []);
  }

  /** @param {HTMLElement | null} submitter */
  async function submit(submitter) {
    const kept = keptFor(submitter);
    const data = new FormData(form, submitter);
    // A key that ended in the background from here on would turn this repeat into a new operation.
    if (kept === own) following.abort();
    try {
      const init = request ? await request(data) : { body: encode(data, setting('enctype', submitter)) };
      const bytes = await buffered(init, AbortSignal.timeout(DEADLINE));
      return await post(kept, action(submitter), { method: 'POST', ...init, ...bytes });
    } finally {
      if (kept === own && own.get()?.known === 'open') follow();
    }
  }

  /**
   * An edited form goes with the kept key too. The server can tell whether it differs from one that ran, so the browser
   * stores nothing about the contents, not even a hash, from which a card number could be guessed.
   *
   * @param {ReturnType<typeof keptKey>} kept
   * @param {URL} url
   * @param {RequestInit} init
   * @returns {Promise<Response | End>}
   */
  async function post(kept, url, init) {
    const earlier = kept.get();
    const key = earlier?.key ?? newKey();
    kept.open(key);
    const { known, answer, cause } = await exchange(url, init, { ...options, key }, earlier?.known).catch((error) => {
      kept.learn(key, earlier?.known ?? 'settled');
      throw error;
    });
    kept.learn(key, known);
    if (earlier && isCancelled(answer)) return post(kept, url, init);

    if (kept === own) latest = { key, url, init, answer };
    if (answer && isPending(answer)) {
      pendingKeys.set(answer.response, key);
      return answer.response;
    }
    const end = kept === own && known !== 'settled' ? await settle(key) : null;
    if (end) return earlier && !end.ok && answer?.code === 'key_reused' ? post(kept, url, init) : (end.response ?? end);
    if (answer && (known === 'settled' || kept.get()?.known === 'refused')) return answer.response;
    throw new OutcomeUnknownError(key, { response: answer?.response, cause });
  }

  /**
   * Looks at the status path once, and gives the key up if it has ended.
   *
   * @param {string} key
   * @param {AbortSignal} [signal]
   * @returns {Promise<End | null>}
   */
  async function settle(key, signal) {
    if (!status) return null;
    const sent = latest?.key === key ? latest : undefined;
    const brief = { ...options, deadline: Math.min(options.deadline ?? DEADLINE, options.timeout ?? TIMEOUT) };
    const found = await inquire(status, key, sent, brief, signal).catch(() => null);
    const ended = found?.state === 'done' || found?.state === 'cancelled';
    const response = ended && sent ? await answerTo(sent, found, brief, signal).catch(() => undefined) : undefined;
    if (!found || signal?.aborted) return null;
    own.learn(key, ended ? 'settled' : 'open');
    return ended ? { ...found, ok: found.state === 'done' && (found.status ?? 200) < 400, response } : null;
  }

  /** Follows the form's key until it ends, less often as time passes. The form can be used meanwhile. */
  async function follow() {
    const key = own.get()?.key;
    if (!status || !key || listeners.signal.aborted) return;
    following = new AbortController();
    const { signal } = following;
    const start = performance.now();
    do {
      const end = await settle(key, signal);
      if (end) return report(end.response ?? end);
      await sleep(Math.min(Math.max((performance.now() - start) / 10, 500), 30_000), signal);
    } while (!signal.aborted && own.get()?.key === key && own.get()?.known === 'open');
  }

  /** @param {Response | End} result */
  function report(result) {
    if (!('state' in result)) return onResponse(result);
    const { response: _, ...end } = result;
    return onSettled?.(end);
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
      .then(report, onError);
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

  const { signal } = listeners;
  form.addEventListener('submit', onSubmit, { signal });
  for (const root of [form, form.ownerDocument]) {
    // The document hears the controls that name the form from outside it, but not those in a shadow tree.
    root.addEventListener('click', /** @type {EventListener} */ (onClick), { signal });
    root.addEventListener('keydown', /** @type {EventListener} */ (onKeyDown), { signal });
  }
  follow();
  return {
    get key() {
      return held()[0]?.key ?? null;
    },
    get refused() {
      return held().length > 0 && held().every(({ known }) => known === 'refused');
    },
    reset() {
      following.abort();
      for (const kept of allKept()) kept.learn(kept.get()?.key, 'settled');
    },
    stop() {
      following.abort();
      listeners.abort();
    },
  };
}

/** @typedef {{ key: string, url: URL, init: RequestInit, answer?: Answer }} Submission */

/** @typedef {KeyStatus & { ok: boolean, response?: Response }} End */

/**
 * Asks about a form's key. It cancels one of which nothing stands, since only that keeps a late try from running, and
 * one that stopped halfway and that the form, having changed, cannot go on with.
 *
 * @param {string | URL} status
 * @param {string} key
 * @param {Submission | undefined} sent gives the headers that name the caller
 * @param {SendOptions} options
 * @param {AbortSignal} [signal]
 */
async function inquire(status, key, sent, options, signal) {
  const init = { ...sent?.init, body: null, signal };
  const found = await ask(status, key, init, options);
  const { response, code } = sent?.answer ?? {};
  // Without the login that sent the key, a cancel would be another caller's, and would succeed whatever has run.
  if (!sent || response?.redirected || response?.status === 401 || response?.status === 403) return found;
  const idle = !found || found.state === 'undone' || (found.state === 'unfinished' && code === 'key_reused');
  return idle ? cancel(status, key, init, options) : found;
}

/**
 * The answer that goes with the end of a submission's key, if there is one to be had.
 *
 * @param {Submission} sent
 * @param {KeyStatus} end
 * @param {SendOptions} options
 * @param {AbortSignal} [signal]
 */
async function answerTo({ key, url, init, answer }, { state, location }, options, signal) {
  if (state === 'cancelled') return answer && shownBy(answer) === 'refused' ? answer.response : undefined;
  if (isTaken(answer)) return undefined;
  /** @param {Answer | undefined} answer */
  const landed = (answer) => location && answer?.response.ok && answer.response.url === new URL(location, url).href;
  if (landed(answer)) return answer?.response;
  const repeat = await exchange(url, { ...init, signal }, { ...options, key }, 'open');
  return repeat.known === 'settled' || landed(repeat.answer) ? repeat.answer?.response : undefined;
}

/**
 * A key in `sessionStorage`. It is read afresh each time, since a page that comes back from the back-forward cache
 * would remember a key that was spent meanwhile. It is there only while a submission is open, so a tab that is
 * duplicated at any other time copies none.
 *
 * @param {string} name
 */
function keptKey(name) {
  const REFUSED = 'refused ';
  /** @type {string | null} Stands in where the storage is blocked or full. */
  let unstored = null;

  /** @returns {{ key: string, known: Known } | null} */
  function get() {
    let value = unstored;
    try {
      value ??= sessionStorage.getItem(name);
    } catch {
      // It is blocked, so nothing was stored.
    }
    if (value === null) return null;
    return value.startsWith(REFUSED)
      ? { key: value.slice(REFUSED.length), known: 'refused' }
      : { key: value, known: 'open' };
  }

  /** @param {string | null} value */
  function set(value) {
    unstored = null;
    try {
      if (value === null) sessionStorage.removeItem(name);
      else sessionStorage.setItem(name, value);
    } catch {
      unstored = value;
    }
  }

  return {
    get,
    /** @param {string} key is about to be sent */
    open: (key) => set(key),
    /**
     * @param {string | undefined} key counts only if it is still the kept one, and not a later submission's
     * @param {Known} known
     */
    learn(key, known) {
      if (!key || key !== get()?.key) return;
      set(known === 'settled' ? null : known === 'refused' ? REFUSED + key : key);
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
