/** The request may or may not have taken effect. Only a repeat with the same key is safe. */
export declare class OutcomeUnknownError extends Error {
    /** @readonly */
    readonly key: string;
    /** @readonly */
    readonly response: Response | undefined;
    /**
     * Whether every try that was seen was turned away, so that only one that the browser hid can have run.
     *
     * @readonly
     */
    readonly refused: boolean;
    /**
     * @param {string} key
     * @param {{ response?: Response, cause?: unknown, refused?: boolean }} [details]
     */
    constructor(key: string, { response, cause, refused }?: {
        response?: Response;
        cause?: unknown;
        refused?: boolean;
    });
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
export declare function send(url: string | URL, init?: RequestInit, options?: SendOptions): Promise<Response>;
/**
 * Says whether an answer is that of work which waits for someone else, as for 3-D Secure.
 *
 * @param {Response} response as `send` or `guardForm` gave it
 * @returns {string | null} the key to go on with, or null for any other answer
 */
export declare function pendingKey(response: Response): string | null;
export type KeyStatus = {
    state: 'running' | 'unfinished' | 'undoing' | 'in_doubt' | 'done' | 'undone' | 'cancelled';
    /**
     * That of the stored response, if there is one.
     */
    status?: number;
    /**
     * Its `Location`, if it has one.
     */
    location?: string;
};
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
export declare function ask(url: string | URL, key: string, init?: RequestInit, options?: Omit<SendOptions, 'key'>): Promise<KeyStatus | null>;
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
export declare function cancel(url: string | URL, key: string, init?: RequestInit, options?: Omit<SendOptions, 'key'>): Promise<KeyStatus>;
export type SendOptions = {
    /**
     * Milliseconds for all tries and the pauses between them. The default is 30,000.
     */
    deadline?: number;
    /**
     * Milliseconds for one try, with its answer's body. The default is 10,000.
     */
    timeout?: number;
    /**
     * The key to send. The default is the one in `init.headers`, or else a new random one.
     */
    key?: string;
    /**
     * Called once for each try, in place of the global `fetch`. It must honour `init.signal`.
     */
    fetch?: (url: string | URL, init: RequestInit & {
        headers: Headers;
    }) => Promise<Response>;
};
export type Answer = {
    response: Response;
    code?: unknown;
    retryable?: unknown;
    state?: unknown;
};
export type Known = 'settled' | 'refused' | 'open';
export type Ending = {
    key: string | null;
    known: Known;
    answer?: Answer;
    cause?: unknown;
};
/**
 * A random key. It is a UUID of version 7, from which a server can tell that it is older than its retention.
 *
 * @returns {string}
 */
export declare function newKey(): string;
export type FormOptions = {
    /**
     *   Gets an answer that holds for every try, whatever its status. It also gets a refusal, with the guard's `refused` set.
     *   An answer that has a `pendingKey` is followed by another, once the form is sent again or `status` shows the end.
     */
    onResponse: (response: Response) => unknown;
    /**
     * Gets an `OutcomeUnknownError`, or whatever kept the form from being sent.
     */
    onError: (error: unknown) => unknown;
    /**
     * The server's status path, a slash, and the business type of the form's action. The guard follows its key there.
     */
    status?: string | URL;
    /**
     * Needed with `status`. Gets an end whose answer cannot be had, such as that of a submission from before a reload.
     */
    onSettled?: (end: KeyStatus & {
        ok: boolean;
    }) => unknown;
    /**
     * Gives the body, headers and so on. The default is a POST that is encoded as the form's `enctype` says.
     */
    request?: (data: FormData) => RequestInit | Promise<RequestInit>;
    /**
     * Tells this form's key from the others in the tab. The default is its action's path and its id.
     */
    name?: string;
};
export type FormGuard = {
    readonly key: string | null;
    readonly refused: boolean;
    reset(): void;
    stop(): void;
};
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
export declare function guardForm(form: HTMLFormElement, { onResponse, onError, status, onSettled, request, name, ...options }: FormOptions & Omit<SendOptions, 'key'>): FormGuard;
export type Submission = {
    key: string;
    url: URL;
    init: RequestInit;
    answer?: Answer;
};
export type End = KeyStatus & {
    ok: boolean;
    response?: Response;
};
